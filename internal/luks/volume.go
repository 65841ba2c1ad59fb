package luks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"keyprint/internal/secret"
)

// keyslotRoom is more than a keyslot's JSON takes. When that does not fit,
// cryptsetup fails with no message.
const keyslotRoom = 600

// ErrWrongPassphrase means that no keyslot opens with it.
var ErrWrongPassphrase = errors.New("that passphrase does not open the volume")

// A Volume is the path of a device or a file.
type Volume string

// Header has cryptsetup mend a header that a power cut tore, and reads it.
func (v Volume) Header(ctx context.Context) (*Header, error) {
	if _, err := os.Stat(string(v)); err != nil {
		return nil, err
	}
	if err := v.run(ctx, nil, "isLuks"); errors.Is(err, exec.ErrNotFound) {
		return nil, err
	}
	return ReadHeader(string(v))
}

// Try returns ErrWrongPassphrase unless the passphrase opens a keyslot.
func (v Volume) Try(ctx context.Context, passphrase *secret.Bytes) error {
	return v.try(ctx, passphrase)
}

func (v Volume) try(ctx context.Context, passphrase *secret.Bytes, options ...string) error {
	if len(passphrase.Expose()) == 0 {
		return ErrWrongPassphrase
	}
	return v.run(ctx, [][]byte{passphrase.Expose()}, append([]string{"open", "--test-passphrase", "--disable-external-tokens", "--key-file=/dev/fd/3"}, options...)...)
}

// Install adds a keyslot for passphrase with its token, and then takes
// keyprint's earlier ones away. existing opens any keyslot. Wherever it is
// interrupted, all others' keyslots open as before, and the next call tidies up.
func (v Volume) Install(ctx context.Context, existing, passphrase *secret.Bytes, sealed []byte) error {
	if err := v.remove(ctx, func(t Token) bool { return !t.Live }); err != nil {
		return err
	}
	h, err := v.Header(ctx)
	if err != nil {
		return err
	}
	// The passphrase is random, so it needs no stretching.
	t := Token{ID: free(h.ids), Type: tokenType, Keyslots: []string{}, Slot: free(h.slots), Iterations: 1001 + rand.IntN(9000), Sealed: sealed}
	switch size := len(t.text()) + keyslotRoom; {
	case t.ID >= maxSlots || t.Slot >= maxSlots:
		return fmt.Errorf("the header of %s is full: it has no free keyslot or token", v)
	case size > h.room:
		return fmt.Errorf("the header of %s is full: this needs %d bytes and %d are free; remove a token or an enrolment", v, size, h.room)
	}

	slot := "--key-slot=" + strconv.Itoa(t.Slot)
	if err := v.importToken(ctx, t); err != nil {
		return err
	}
	err = v.run(ctx, [][]byte{existing.Expose(), passphrase.Expose()}, "luksAddKey", "--key-file=/dev/fd/3", "--new-keyfile=/dev/fd/4",
		"--new-key-slot="+strconv.Itoa(t.Slot), "--pbkdf=pbkdf2", "--pbkdf-force-iterations="+strconv.Itoa(t.Iterations))
	if err == nil {
		// Otherwise cryptsetup spends seconds on the user's slow keyslot first.
		err = v.run(ctx, nil, "config", slot, "--priority=prefer")
	}
	if t.Keyslots = []string{strconv.Itoa(t.Slot)}; err == nil {
		err = v.importToken(ctx, t, "--token-replace")
	}
	if err != nil {
		return errors.Join(err, v.remove(ctx, func(other Token) bool { return other.ID == t.ID }))
	}
	return v.remove(ctx, func(other Token) bool { return other.ID != t.ID })
}

// Prune takes away the tokens that can no longer open, with their keyslots, so
// that interrupted changes do not fill the header. It spares the one that existing opens.
func (v Volume) Prune(ctx context.Context, existing *secret.Bytes, dead func(sealed []byte) bool) error {
	return v.remove(ctx, func(t Token) bool {
		return dead(t.Sealed) && (!t.Live || errors.Is(v.try(ctx, existing, "--key-slot="+strconv.Itoa(t.Slot)), ErrWrongPassphrase))
	})
}

// Remove takes keyprint's keyslots and tokens away.
func (v Volume) Remove(ctx context.Context) error {
	return v.remove(ctx, func(Token) bool { return true })
}

func (v Volume) remove(ctx context.Context, doomed func(Token) bool) error {
	h, err := v.Header(ctx)
	if err != nil {
		return err
	}
	if err := h.RequireOtherWayIn(); err != nil {
		return err
	}
	for _, t := range h.Tokens {
		if !doomed(t) {
			continue
		}
		// The token goes last, since nothing else says whose the keyslot is.
		if t.Live {
			err = v.run(ctx, nil, "luksKillSlot", "--", strconv.Itoa(t.Slot))
		}
		if err == nil {
			err = v.run(ctx, nil, "token", "remove", "--token-id="+strconv.Itoa(t.ID))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t Token) text() []byte {
	text, _ := json.Marshal(t) // it holds only strings and numbers
	// cryptsetup may store each slash of the base64 with a backslash.
	return bytes.ReplaceAll(text, []byte("/"), []byte(`\/`))
}

func (v Volume) importToken(ctx context.Context, t Token, options ...string) error {
	return v.run(ctx, [][]byte{t.text()}, append([]string{"token", "import", "--json-file=/dev/fd/3", "--token-id=" + strconv.Itoa(t.ID)}, options...)...)
}

// run calls cryptsetup on the volume, which follows "--" or else comes last.
// Inputs go through pipes, from descriptor 3 on, and each must fit a pipe's buffer.
func (v Volume) run(ctx context.Context, inputs [][]byte, args ...string) error {
	var after []string
	if n := len(args); n > 1 && args[n-2] == "--" {
		args, after = args[:n-2:n-2], args[n-1:]
	}
	program, err := exec.LookPath("cryptsetup")
	if err != nil {
		// Ordinary users' PATH lacks sbin.
		if program, _ = exec.LookPath("/usr/sbin/cryptsetup"); program == "" {
			return fmt.Errorf("%w: install cryptsetup", err)
		}
	}
	cmd := exec.CommandContext(ctx, program, append(append(args, "--batch-mode", "--", string(v)), after...)...)
	// An orphan would go on writing while the next keyprint tidies up after it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	for _, input := range inputs {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = w.Write(input)
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
		cmd.ExtraFiles = append(cmd.ExtraFiles, r)
	}
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == 2 && len(inputs) > 0 && args[0] != "token":
		return ErrWrongPassphrase
	}
	return fmt.Errorf("cryptsetup %s failed (%w): %s", args[0], err, strings.Join(strings.Fields(string(out)), " "))
}
