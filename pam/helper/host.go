package helper

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A process is the PAM host's pid.
type process int

// tick is the unit of times in /proc, on every architecture that Go runs on.
const tick = 10 * time.Millisecond

func (p process) read(name string) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, name)) // /proc may be hidden
	return data
}

// age returns how long ago the process started. It is never zero, and tiny if unknown.
func (p process) age() time.Duration {
	stat := p.read("stat")
	// The second field is a name that may hold anything. The start is the 22nd.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var now unix.Timespec
	if len(fields) < 20 || unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) != nil {
		return tick
	}
	start, err := strconv.ParseInt(fields[19], 10, 64)
	if err != nil {
		return tick
	}
	return max(time.Duration(now.Nano())-time.Duration(start)*tick, tick)
}

// name says who asks: the service, and the command if that is what is being approved.
func (p process) name(service string) string {
	const longest = 32
	_, args, _ := bytes.Cut(bytes.TrimRight(p.read("cmdline"), "\x00"), []byte{0})
	if len(args) == 0 || service != "sudo" && service != "doas" {
		return service
	}
	command := []rune(strings.ReplaceAll(string(args), "\x00", " "))
	if len(command) > longest {
		command = append(command[:longest-1], '…')
	}
	return service + " " + string(command)
}
