package cli_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"keyprint/internal/layout"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

func TestEnrollingOnATerminal(t *testing.T) {
	r := rig.New(t)
	r.Serve()
	r.Palm.Feed(rig.Palms(1, 0, 6)...)
	cmd := exec.Command(filepath.Join(testenv.Bin(t), "keyprint"), "enroll", "palm")
	cmd.Env = append(os.Environ(), layout.SandboxEnv+"="+string(r.Dir), "TERM=xterm")
	terminal, err := pty.Start(cmd)
	testenv.Must(t, err)
	defer terminal.Close()
	testenv.Eventually(t, "echo went off", func() bool {
		settings, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
		return err == nil && settings.Lflag&unix.ECHO == 0
	})
	_, err = terminal.WriteString(rig.Password + "\n")
	testenv.Must(t, err)
	shown, _ := io.ReadAll(terminal) // a pty ends with an error
	testenv.Must(t, cmd.Wait())

	before, rest, _ := strings.Cut(string(shown), "\033[?1049h")
	during, after, _ := strings.Cut(rest, "\033[?1049l")
	for what, ok := range map[string]bool{
		"asks for the password":          strings.Contains(before, "Your password: "),
		"hides it":                       !strings.Contains(string(shown), rig.Password),
		"draws six previews":             strings.Count(during, "▀") == 6*42*21,
		"keeps them from the scrollback": !strings.Contains(before+after, "▀"),
		"counts the samples":             strings.Contains(during, "3/5"),
		"asks for a test":                strings.Contains(during, "5/5 once more"),
		"says what it stored":            strings.Contains(after, "Enrolled palm.1"),
	} {
		testenv.Equal(t, what, ok, true)
	}
}
