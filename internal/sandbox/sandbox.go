// Package sandbox runs keyprint in a temporary folder, with a private bus, a
// software TPM and files for sensors. It holds every shortcut that would be a
// hole on a real system, so keyprintd must never link it.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"keyprint/internal/child"
	"keyprint/internal/layout"
	"keyprint/models/manifest"
	"keyprint/packaging"
	"keyprint/tpm/swtpm"
)

var parts = []string{"keyprint", "keyprint-sandbox", "keyprint-pam", "pam_keyprint.so"}

// A Sandbox is running. Its daemon starts with the first call.
type Sandbox struct {
	layout.Sandbox
	servers [2]*child.Server
}

// Start makes a sandbox from the programs in bin. Each TPM command takes tpmDelay longer.
func Start(ctx context.Context, bin string, tpmDelay time.Duration) (_ *Sandbox, err error) {
	dir, err := os.MkdirTemp("", "keyprint-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Sandbox: layout.Sandbox(dir)}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	s.Sandbox = layout.Sandbox(dir)
	if err := s.furnish(bin, tpmDelay); err != nil {
		return nil, err
	}
	var starting errgroup.Group
	starting.Go(func() (err error) {
		s.servers[0], err = StartBus(ctx, s.Sandbox)
		return err
	})
	starting.Go(func() (err error) {
		s.servers[1], err = swtpm.Start(ctx, s.In(tpmDir))
		return err
	})
	if err := starting.Wait(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) furnish(bin string, tpmDelay time.Duration) error {
	if err := errors.Join(os.Mkdir(s.In("bin"), 0o700), os.Mkdir(string(Feed(s.Sandbox)), 0o700)); err != nil {
		return err
	}
	for _, part := range parts {
		if _, err := os.Stat(filepath.Join(bin, part)); err != nil {
			return fmt.Errorf("%w (make builds it)", err)
		}
		if err := os.Symlink(filepath.Join(bin, part), s.In("bin", part)); err != nil {
			return err
		}
	}
	if err := s.linkModels(); err != nil {
		return err
	}
	return writeFiles(s.Sandbox, map[string]string{
		configFile:                  packaging.Config,
		"services/keyprint.service": fmt.Sprintf(activation, tpmDelay),
		"pam.d/other":               "auth required " + PAMModule(s.Sandbox, s.In("bin")) + " mode=now verbose\n",
	})
}

// linkModels gives the sandbox a folder of its own, so that fetching inside it touches nothing outside.
func (s *Sandbox) linkModels() error {
	source, err := filepath.Abs(layout.Models())
	err = errors.Join(err, os.Mkdir(s.In(modelsDir), 0o700))
	for _, file := range manifest.Files {
		err = errors.Join(err, os.Symlink(filepath.Join(source, file.Name), s.In(modelsDir, file.Name)))
	}
	return err
}

// PAMModule returns the words of a PAM line that load the module in bin and aim it at a sandbox.
func PAMModule(s layout.Sandbox, bin string) string {
	quote := func(word string) string { return "[" + strings.ReplaceAll(word, "]", `\]`) + "]" }
	return fmt.Sprintf("%s %s bus=%s owner=%d",
		quote(filepath.Join(bin, "pam_keyprint.so")), quote("helper="+filepath.Join(bin, "keyprint-pam")), s.Bus(), os.Geteuid())
}

// Close stops the servers and deletes the folder.
func (s *Sandbox) Close() error {
	for _, server := range s.servers {
		if server != nil {
			server.Stop()
		}
	}
	return os.RemoveAll(string(s.Sandbox))
}

// Command returns a command that runs inside the sandbox.
func (s *Sandbox) Command(name string, args ...string) *exec.Cmd {
	if slices.Contains(parts, name) {
		name = s.In("bin", name)
	}
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), s.Env()...)
	return cmd
}

// Env returns the variables that put a program inside the sandbox.
func (s *Sandbox) Env() []string {
	return []string{
		layout.SandboxEnv + "=" + string(s.Sandbox),
		layout.ModelsEnv + "=" + s.In(modelsDir),
		"DBUS_SYSTEM_BUS_ADDRESS=" + s.Bus(),
		"PATH=" + s.In("bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
}

// Run gives a command the terminal and returns its exit status, as a shell would.
func (s *Sandbox) Run(name string, args ...string) (int, error) {
	cmd := s.Command(name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case sig := <-signals:
			_ = cmd.Process.Signal(sig) // it may have just ended
		case err := <-done:
			if cmd.ProcessState == nil {
				return 0, err
			}
			if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}

func writeFiles(s layout.Sandbox, files map[string]string) error {
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(s.In(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(s.In(name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
