package boot

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// AskPassword is systemd's prompt, as systemd.io/PASSWORD_AGENTS describes it:
// each question is a file, which any number of agents race to answer.
type AskPassword struct{ Program, Dir string }

// Systemd is where systemd has them.
var Systemd = AskPassword{Program: "systemd-ask-password", Dir: "/run/systemd/ask-password"}

// Ask implements Prompt.
func (p AskPassword) Ask(ctx context.Context, question string, answer io.Writer) error {
	cmd := exec.CommandContext(ctx, p.Program, "--no-tty", "--timeout=0", "--id=keyprint:pin", question)
	// It withdraws its question on this signal.
	cmd.Cancel = func() error { return cmd.Process.Signal(unix.SIGTERM) }
	cmd.WaitDelay = stopLimit
	cmd.Stdout, cmd.Stderr = answer, os.Stderr
	return cmd.Run()
}

// Answer implements Prompt.
func (p AskPassword) Answer(device string, passphrase []byte) bool {
	questions, _ := filepath.Glob(filepath.Join(p.Dir, "ask.*")) // the pattern is valid
	for _, path := range questions {
		question, _ := os.ReadFile(path) // it may have been answered
		escaped, ok := strings.CutPrefix(field(string(question), "\n", "Id"), "cryptsetup:")
		source, err := strconv.Unquote(`"` + escaped + `"`)
		if ok && err == nil && sameFile(source, device) && reply(field(string(question), "\n", "Socket"), passphrase) {
			return true
		}
	}
	return false
}

func reply(socket string, passphrase []byte) bool {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_, err = unix.SendmsgBuffers(fd, [][]byte{[]byte("+"), passphrase}, nil, &unix.SockaddrUnix{Name: socket}, unix.MSG_DONTWAIT)
	return err == nil
}

// forgetCached drops the passphrases that systemd-cryptsetup keeps in a kernel
// keyring. pam_gdm would take ours for the login password.
func forgetCached(keyring int) error {
	key, err := unix.KeyctlSearch(keyring, "user", "cryptsetup", 0)
	if err != nil {
		return nil //nolint:nilerr // there is none
	}
	_, err = unix.KeyctlInt(unix.KEYCTL_UNLINK, key, keyring, 0, 0)
	return err
}
