package boot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"keyprint/tpm"
)

// The agent's descriptors. It writes a byte to the first to have the PIN sent
// to the second, and closes the first when the door may close.
const (
	turnFD = 3 + iota
	pinFD
)

// The files beside StateFile.
const (
	lockFile     = "agent.lock" // held by the agent
	answeredFile = "answered"   // a prompt may have had our passphrase
)

func (s *System) file(name string) string { return filepath.Join(filepath.Dir(s.StateFile), name) }

// Start gives the agent its turn at the TPM, and closes the door however that
// ends. The agent may go on in the background, until Close.
func (s *System) Start() error {
	err := s.giveTurn()
	if doorErr := s.closeDoor(0); doorErr != nil {
		// Nothing may be sealed to a boot that leaves the door open.
		_ = os.Remove(s.StateFile)
		return errors.Join(err, doorErr)
	}
	return err
}

func (s *System) giveTurn() error {
	if err := os.MkdirAll(filepath.Dir(s.StateFile), 0o700); err != nil {
		return err
	}
	turn, agentsTurn, err := os.Pipe()
	if err != nil {
		return err
	}
	defer turn.Close()
	agentsPIN, pin, err := os.Pipe()
	if err != nil {
		return errors.Join(err, agentsTurn.Close())
	}
	defer pin.Close()

	agent := s.Command("agent")
	agent.ExtraFiles = []*os.File{agentsTurn, agentsPIN}
	agent.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The runtime may hand freed memory back to the kernel before the warden sees it. The warden relies on a long traceback.
	agent.Env = append(agent.Environ(), "GODEBUG=clobberfree=1,gcshrinkstackoff=1", "GOTRACEBACK=system")
	if err := errors.Join(agent.Start(), agentsTurn.Close(), agentsPIN.Close()); err != nil {
		return err
	}

	next := func() error {
		if err := turn.SetReadDeadline(time.Now().Add(s.Limits.Hang)); err != nil {
			return err
		}
		_, err := turn.Read(make([]byte, 1))
		return err
	}
	if err = next(); err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), s.Limits.PIN)
		defer cancel()
		// The answer goes straight to the agent, which takes none as a wish to type the passphrase.
		_ = s.Prompt.Ask(ctx, "keyprint PIN (or Enter for the passphrase):", pin)
		_ = pin.Close()
		err = next()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return errors.Join(errors.New("the agent did not finish with the TPM in time"), scrub(agent.Process.Pid))
}

// Close must precede anything that the boot's measurements do not cover: a
// shell, a resumed kernel or a root. It may run any number of times.
func (s *System) Close() error {
	var patience time.Duration
	if _, err := os.Stat(filepath.Dir(s.StateFile)); err != nil {
		// Start has not run, so the TPM's driver may still be loading.
		patience = s.Limits.Devices
	}
	err := s.closeDoor(patience)
	if pid := s.agentPID(); pid > 0 && syscall.Kill(pid, syscall.SIGTERM) == nil {
		// That lets it record an attempt that has just failed.
		awaitState(pid, "ZX")
	}
	err = errors.Join(err, s.scrubAgent())
	if _, missing := os.Stat(s.file(answeredFile)); missing == nil {
		err = errors.Join(err, forgetCached(s.Keyring))
	}
	return err
}

// closeDoor waits that long for a TPM to appear. With none there is no door.
func (s *System) closeDoor(patience time.Duration) error {
	if err := s.onTPM(context.Background(), patience, s.TPM.CloseDoor); err != nil && !errors.Is(err, tpm.ErrAbsent) {
		return fmt.Errorf("cannot extend PCR 15: %w", err)
	}
	return nil
}

func (s *System) onTPM(ctx context.Context, patience time.Duration, job func(context.Context) error) (err error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	await(waiting, func() bool {
		ctx, cancel := context.WithTimeout(ctx, s.Limits.TPM)
		defer cancel()
		err = job(ctx)
		return !errors.Is(err, tpm.ErrAbsent)
	})
	return err
}
