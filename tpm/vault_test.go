package tpm_test

import (
	"bytes"
	"context"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/google/go-tpm/tpm2"

	"keyprint/internal/testenv"
	"keyprint/tpm"
	"keyprint/tpm/swtpm"
)

var content = []byte("thirty-two bytes of secret stuff")

func filled(t *testing.T) (*testenv.TPM, *tpm.Vault) {
	chip := testenv.NewTPM(t)
	v := &tpm.Vault{Chip: chip.Chip(), Anchor: filepath.Join(t.TempDir(), "anchor"), Size: len(content)}
	_, err := v.Read(t.Context())
	testenv.Is(t, err, tpm.ErrEmpty)
	testenv.Must(t, v.Create(t.Context(), content))
	return chip, v
}

func holds(t *testing.T, v *tpm.Vault, want string) {
	t.Helper()
	data, err := v.Read(t.Context())
	testenv.Must(t, err)
	defer data.Wipe()
	testenv.Equal(t, "the vault", string(data.Expose()), want)
}

type anchor struct {
	Index tpm2.TPMHandle
	Auth  string
}

func readAnchor(t *testing.T, v *tpm.Vault) (a anchor) {
	testenv.Must(t, json.Unmarshal(testenv.Read(t, v.Anchor), &a))
	return a
}

func TestSecretsNeverCrossTheWireInClear(t *testing.T) {
	chip, v := filled(t)
	testenv.Must(t, v.Write(t.Context(), 20, []byte("another text")))
	holds(t, v, "thirty-two bytes of another text")
	_, wire := chip.Traffic()
	for _, clear := range []string{"thirty-two", "another text", readAnchor(t, v).Auth} {
		if bytes.Contains(wire, []byte(clear)) {
			t.Errorf("%q crossed the wire in clear", clear)
		}
	}
	// An unsalted session's key follows from its nonces, which are on the wire.
	start := []byte{0, 0, 1, 0x76}
	salted := bytes.Count(wire, append(start, byte(tpm2.TPMHTTransient)))
	testenv.Equal(t, "salted sessions", salted, 4)
	testenv.Equal(t, "all sessions", bytes.Count(wire, start), salted)
}

func TestReadCostsTwoCommandsAndLeavesNothingLoaded(t *testing.T) {
	chip, v := filled(t)
	chip.Traffic()
	for range 10 {
		holds(t, v, string(content))
	}
	commands, _ := chip.Traffic()
	testenv.Equal(t, "commands for ten reads", commands, 20)
	testenv.Equal(t, "sessions", len(chip.Handles(t, tpm2.TPMHTHMACSession)), 0)
	testenv.Equal(t, "transient keys", len(chip.Handles(t, tpm2.TPMHTTransient)), 1)
	testenv.Equal(t, "persistent keys", len(chip.Handles(t, tpm2.TPMHTPersistent)), 0)
	testenv.Equal(t, "indices", len(chip.Handles(t, tpm2.TPMHTNVIndex)), 1)
}

func TestOtherProgramsCannotReadTheIndex(t *testing.T) {
	chip, v := filled(t)
	handle := readAnchor(t, v).Index
	public, err := tpm2.NVReadPublic{NVIndex: handle}.Execute(chip.Direct)
	testenv.Must(t, err)
	index := tpm2.NamedHandle{Handle: handle, Name: public.NVName}
	_, err = tpm2.NVRead{AuthHandle: tpm2.TPMRHOwner, NVIndex: index, Size: 8}.Execute(chip.Direct)
	testenv.Is(t, err, tpm2.TPMRCNVAuthorization)
	_, err = tpm2.NVRead{AuthHandle: index, NVIndex: index, Size: 8}.Execute(chip.Direct)
	testenv.Is(t, err, tpm2.TPMRCBadAuth)
}

func TestDictionaryLockoutByOthersDoesNotMatter(t *testing.T) {
	chip, v := filled(t)
	public := tpm2.TPMSNVPublic{NVIndex: 0x01700000, NameAlg: tpm2.TPMAlgSHA256, DataSize: 1, Attributes: tpm2.TPMANV{AuthRead: true, AuthWrite: true}}
	_, err := tpm2.NVDefineSpace{AuthHandle: tpm2.TPMRHOwner, Auth: tpm2.TPM2BAuth{Buffer: []byte("pin")}, PublicInfo: tpm2.New2B(public)}.Execute(chip.Direct)
	testenv.Must(t, err)
	name, err := tpm2.NVName(&public)
	testenv.Must(t, err)
	index := tpm2.NamedHandle{Handle: public.NVIndex, Name: *name}
	for range 40 {
		_, err = tpm2.NVWrite{AuthHandle: index, NVIndex: index}.Execute(chip.Direct)
	}
	testenv.Is(t, err, tpm2.TPMRCLockout)
	v.Chip = chip.Chip()
	holds(t, v, string(content))
}

func TestLostSaltKeyIsMadeAgain(t *testing.T) {
	chip, v := filled(t)
	_, err := tpm2.FlushContext{FlushHandle: chip.Handles(t, tpm2.TPMHTTransient)[0]}.Execute(chip.Direct)
	testenv.Must(t, err)
	holds(t, v, string(content))
}

func TestClearedTPM(t *testing.T) {
	chip, v := filled(t)
	chip.Clear(t)
	_, err := v.Read(t.Context())
	testenv.Is(t, err, tpm.ErrEmpty)
	testenv.Must(t, v.Create(t.Context(), bytes.ToUpper(content)))
	holds(t, v, string(bytes.ToUpper(content)))
}

func TestAnotherTPMGetsNoSession(t *testing.T) {
	_, v := filled(t)
	other := testenv.NewTPM(t)
	v.Chip = other.Chip()
	testenv.Is(t, v.Write(t.Context(), 0, content), tpm.ErrEmpty)
	commands, _ := other.Traffic()
	testenv.Equal(t, "commands sent to an impostor", commands, 1)
}

func TestOwnerPassword(t *testing.T) {
	chip, v := filled(t)
	_, err := tpm2.HierarchyChangeAuth{AuthHandle: tpm2.TPMRHOwner, NewAuth: tpm2.TPM2BAuth{Buffer: []byte("mine")}}.Execute(chip.Direct)
	testenv.Must(t, err)
	v.Chip = chip.Chip()
	_, err = v.Read(t.Context())
	testenv.Is(t, err, tpm.ErrLocked)
}

func TestAbsentTPM(t *testing.T) {
	v := &tpm.Vault{Chip: tpm.New(swtpm.Opener(t.TempDir(), nil))}
	_, err := v.Read(t.Context())
	testenv.Is(t, err, tpm.ErrAbsent)
}

func TestHungTPMHeedsTheContext(t *testing.T) {
	chip, v := filled(t)
	ctx, cancel := context.WithCancel(t.Context())
	wake := make(chan struct{})
	chip.BeforeReply(func() { cancel(); <-wake })
	for range 2 { // the first is in the TPM's hands, and the second behind it
		_, err := v.Read(ctx)
		testenv.Says(t, err, "not answering")
	}
	close(wake)
	holds(t, v, string(content))
}
