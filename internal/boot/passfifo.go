package boot

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Passfifo is the prompt of Debian's cryptroot script. Its askpass takes a
// passphrase from the keyboard, plymouth or a FIFO, whichever is first.
type Passfifo struct{ Askpass, FIFO string }

// Debian is where cryptsetup-initramfs has them.
var Debian = Passfifo{Askpass: "/lib/cryptsetup/askpass", FIFO: "/lib/cryptsetup/passfifo"}

// Ask implements Prompt.
func (p Passfifo) Ask(ctx context.Context, question string, answer io.Writer) error {
	cmd := exec.CommandContext(ctx, p.Askpass, question+" ")
	// Unless its input is a terminal, askpass moves all three streams to the console.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, answer, os.Stderr
	return cmd.Run()
}

// Answer implements Prompt. Every volume's askpass reads the same FIFO, so the
// volume is told from the reader's environment.
func (p Passfifo) Answer(device string, passphrase []byte) bool {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ") // the pattern is valid
	for _, path := range environments {
		environment, _ := os.ReadFile(path) // the process may have ended
		if !sameFile(field(string(environment), "\x00", "CRYPTTAB_SOURCE"), device) {
			continue
		}
		files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "fd", "*"))
		for _, file := range files {
			if sameFile(file, p.FIFO) {
				return writeFIFO(p.FIFO, passphrase)
			}
		}
	}
	return false
}

// writeFIFO fails at once if nobody reads. askpass takes all up to the end, so there is no newline.
func writeFIFO(path string, data []byte) bool {
	fifo, err := os.OpenFile(path, os.O_WRONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer fifo.Close()
	_, err = fifo.Write(data)
	return err == nil
}

// field returns the value of a name in a list of name=value.
func field(list, separator, name string) string {
	for entry := range strings.SplitSeq(list, separator) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
