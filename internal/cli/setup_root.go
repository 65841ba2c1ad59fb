package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"keyprint/internal/layout"
)

// The steps of setup that change the system.
const (
	stepModels  = "models"
	stepEnable  = "enable"
	stepDisable = "disable"
	stepReplace = "replace-fprintd"
	stepRestore = "restore-fprintd"
)

// pkexecRefused is pkexec's status when it could not authorise. It is 126 when the user declined.
const pkexecRefused = 127

func (s *setup) systemStep(ctx context.Context, step string) error {
	switch editor := pamEditor(); {
	case step == stepModels:
		_, err := fetchModels(ctx, s.from)
		return err
	case step == stepReplace:
		return handOver(ctx, fprintdPlace().Do)
	case step == stepRestore:
		return handOver(ctx, fprintdPlace().Undo)
	case step == stepEnable && editor != nil:
		return enablePAM(ctx, editor)
	case step == stepDisable && editor != nil:
		return disablePAM(ctx, editor)
	}
	return fmt.Errorf("setup has no step %q on this system", step)
}

// asRoot does a step here if it may, and else in a copy of this program that
// runs as root. The polkit action org.keyprint.setup covers that command line.
func (s *setup) asRoot(ctx context.Context, step string) error {
	if os.Geteuid() == 0 || layout.CurrentSandbox() != "" {
		return s.systemStep(ctx, step)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	defer startPolkitAgent(ctx)()
	for _, elevator := range []string{"pkexec", "sudo"} {
		cmd := exec.CommandContext(ctx, elevator, self, "setup", "--step="+step, "--from="+s.from)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
		err := cmd.Run()
		if errors.Is(err, exec.ErrNotFound) || cmd.ProcessState.ExitCode() == pkexecRefused {
			continue
		}
		if err != nil {
			return fmt.Errorf("the step %q failed under %s: %w", step, elevator, err)
		}
		return nil
	}
	return errors.New("this needs root, and neither pkexec nor sudo gave it: run keyprint setup as root, with --user")
}

// startPolkitAgent lets polkit ask on the terminal where no desktop does.
// The agent inside pkexec 122 fails every password with "No session for cookie".
func startPolkitAgent(ctx context.Context) (stop func()) {
	registered, notify, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	defer registered.Close()
	agent := exec.CommandContext(ctx, "pkttyagent", "--fallback", "--process", strconv.Itoa(os.Getpid()), "--notify-fd", "3")
	agent.ExtraFiles = []*os.File{notify}
	agent.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	err = agent.Start()
	notify.Close()
	if err != nil {
		return func() {} // sudo is still left to try
	}
	_, _ = registered.Read(make([]byte, 1)) // the agent closes its end when it is ready
	return func() {
		_ = agent.Process.Signal(syscall.SIGTERM) // it may have ended
		_ = agent.Wait()                          // the signal is its status
	}
}
