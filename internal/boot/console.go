package boot

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"keyprint/internal/printable"
)

// Say shows a line on plymouth's splash screen, or else on the console. A
// console that is stopped loses the line.
func Say(text string) {
	text = "keyprint: " + printable.String(text)
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	if exec.CommandContext(ctx, "plymouth", "display-message", "--text="+text).Run() == nil {
		return
	}
	fd, err := unix.Open("/dev/console", os.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	// The cursor is usually at the end of the passphrase prompt.
	_, _ = unix.Write(fd, fmt.Appendf(nil, "\r\n%s ", text))
}
