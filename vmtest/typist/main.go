// Command typist types a line on a guest's first virtual console, as its keyboard would.
package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func main() {
	if err := run(strings.Join(os.Args[1:], " ") + "\r"); err != nil {
		fmt.Fprintln(os.Stderr, "typist:", err)
		os.Exit(1)
	}
}

func run(keys string) error {
	fd, err := unix.Open("/dev/tty1", unix.O_WRONLY|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	for _, key := range []byte(keys) {
		// The kernel reads one byte, which on a little-endian machine is the int's lowest.
		if err := unix.IoctlSetPointerInt(fd, unix.TIOCSTI, int(key)); err != nil {
			return err
		}
	}
	return nil
}
