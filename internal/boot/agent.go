package boot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/luks"
	"keyprint/internal/secret"
	"keyprint/tpm"
)

// Agent is the process that Start runs. Once it may hold a secret it does not
// return: the warden kills it.
func (s *System) Agent() {
	unix.CloseOnExec(turnFD)
	unix.CloseOnExec(pinFD)
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGTERM)
	defer stop()
	a := &agent{System: s, turn: os.NewFile(turnFD, "turn"), pin: os.NewFile(pinFD, "PIN")}

	var end func()
	err := s.lock()
	if err == nil {
		err = a.find(ctx)
	}
	if err == nil {
		end, err = s.startWarden()
	}
	if err != nil {
		a.giveUp(ctx, err)
		return
	}
	a.giveUp(ctx, a.run(ctx))
	end()
}

type agent struct {
	*System
	turn io.WriteCloser
	pin  io.Reader

	state  disk.Boot
	device string
	tokens []*disk.Token // those that fit this boot
}

// giveUp says nothing of an end that the user brought about.
func (a *agent) giveUp(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		a.Say(strings.TrimSuffix(err.Error(), ": type the passphrase") + ": type the passphrase")
	}
}

// find records the PCRs, and picks the first listed volume that has a token for them.
func (a *agent) find(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, a.Limits.Devices)
	defer cancel()
	err := a.onTPM(ctx, a.Limits.Devices, func(ctx context.Context) (err error) {
		a.state.PCRs, err = a.TPM.ReadPCRs(ctx)
		return err
	})
	switch {
	case errors.Is(err, tpm.ErrAbsent):
		return tpm.ErrAbsent
	case err != nil:
		return err
	case !a.state.PCRs.DoorOpen():
		return errors.New("PCR 15 has been extended already")
	}
	a.state.Readers = a.Readers
	if err := a.state.Write(a.StateFile); err != nil {
		return err
	}
	list, err := os.ReadFile(a.DisksFile)
	if err != nil {
		return err
	}

	why := errors.New("no listed volume is there")
	await(waiting, func() (seen bool) {
		for uuid := range strings.FieldsSeq(string(list)) {
			device := filepath.Join(a.ByUUID, uuid)
			if _, err := os.Stat(device); err != nil {
				continue
			}
			seen = true
			if why = a.readTokens(device); why == nil {
				break
			}
		}
		return seen
	})
	return why
}

func (a *agent) readTokens(device string) error {
	header, err := luks.ReadHeader(device)
	if err != nil {
		return err
	}
	why := errors.New("the volume has no keyprint token")
	for _, stored := range header.Tokens {
		switch token, err := disk.Parse(stored.Sealed); {
		case !stored.Live:
		case err != nil:
			why = err
		case !token.Fits(a.state.PCRs):
			why = errors.New("the firmware, kernel, initramfs or command line has changed")
		default:
			a.device, a.tokens = device, append(a.tokens, token)
		}
	}
	if a.tokens != nil {
		return nil
	}
	return why
}

// run opens a token, ends its turn, and works for the volume's prompt.
func (a *agent) run(ctx context.Context) error {
	opened, typed, err := a.open(ctx)
	defer typed.Wipe()
	if opened != nil {
		defer opened.Wipe()
		a.record(opened.Failures() > 0)
	} else {
		a.record(errors.Is(err, api.LockedOut))
	}
	_ = a.turn.Close() // Start does not wait for ever

	ctx, cancel := a.whileLocked(ctx)
	defer cancel()
	switch {
	case errors.Is(err, tpm.ErrWrongPIN), errors.Is(err, tpm.ErrPINLocked):
		a.Say(fmt.Sprintf("%v: trying it as the passphrase", err))
		a.handOver(ctx, typed)
		return nil
	case opened == nil:
		return err
	}
	typed.Wipe()
	return a.unlock(ctx, opened)
}

// open returns neither a token nor an error if the user skipped the PIN.
func (a *agent) open(ctx context.Context) (opened *disk.Opened, typed *secret.Bytes, err error) {
	for _, token := range a.tokens {
		if token.NeedsPIN() && typed == nil {
			if typed = a.askPIN(); len(typed.Expose()) == 0 {
				return nil, typed, nil
			}
		}
		err = a.onTPM(ctx, 0, func(ctx context.Context) (err error) {
			opened, err = token.Open(ctx, a.TPM, typed)
			return err
		})
		// An interrupted reseal leaves two tokens. Any other failure would cost a second guess, or give five more attempts.
		if !errors.Is(err, tpm.ErrRevoked) {
			break
		}
	}
	return opened, typed, err
}

func (a *agent) askPIN() *secret.Bytes {
	line := secret.New(api.MaxPassword + 1)
	defer line.Wipe()
	n := 0
	if _, err := a.turn.Write([]byte{0}); err == nil {
		n, _ = io.ReadFull(a.pin, line.Expose()) // a short answer is the usual one
	}
	return secret.Take(bytes.TrimSuffix(line.Expose()[:n], []byte("\n")))
}

// record tells the running system whether a reseal has failures to reset.
func (a *agent) record(failed bool) {
	if failed != a.state.Failed {
		a.state.Failed = failed
		_ = a.state.Write(a.StateFile) // the next boot finds the count again
	}
}
