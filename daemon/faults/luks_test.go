package faults_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-tpm/tpm2"

	"keyprint/internal/luks"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

// checkHeader expects the user's passphrase to work, and every other keyslot to have a token. It returns their number.
func checkHeader(t *testing.T, volume string) int {
	t.Helper()
	testenv.Cryptsetup(t, testenv.Passphrase, "open", "--test-passphrase", "--key-file=-", volume)
	h, err := luks.ReadHeader(volume)
	testenv.Must(t, err)
	slots := 1
	for _, token := range h.Tokens {
		if token.Live {
			slots++
		}
	}
	testenv.Equal(t, "keyslots", strings.Count(testenv.Cryptsetup(t, "", "luksDump", volume), ": luks2\n"), slots)
	if len(h.Tokens) > 3 {
		t.Fatalf("%d tokens have piled up", len(h.Tokens))
	}
	return len(h.Tokens)
}

// An encrypted machine keeps its state on the volume, so that a reseal needs nothing typed.
type encrypted struct {
	*rig.Rig
	t      *testing.T
	volume string
}

func newEncrypted(t *testing.T) *encrypted {
	t.Parallel()
	e := &encrypted{rig.New(t), t, testenv.NewVolume(t)}
	h, err := luks.ReadHeader(e.volume)
	testenv.Must(t, err)
	e.Computer.Volumes = []string{strings.ReplaceAll(h.UUID, "-", "")}
	e.EnrolPalm(user, 1)
	return e
}

func (e *encrypted) luks(args ...string) error {
	return run(keyprint(e.t.Context(), e.t, e.Dir, append([]string{"luks"}, args...)...))
}

// opens expects one token, which the palm opens, and nothing else of the volume's in the TPM.
func (e *encrypted) opens() {
	e.t.Helper()
	testenv.Equal(e.t, "tokens", checkHeader(e.t, e.volume), 1)
	testenv.Equal(e.t, "NV indices", len(e.Chip.Handles(e.t, tpm2.TPMHTNVIndex)), 2)
	e.Palm.Feed(rig.Probe(1))
	testenv.Must(e.t, e.luks("test", e.volume))
}

// withCryptsetup runs keyprint with a line of shell before each call of cryptsetup.
func (e *encrypted) withCryptsetup(line string, args ...string) error {
	dir := e.t.TempDir()
	testenv.Write(e.t, filepath.Join(dir, "cryptsetup"), "#!/bin/sh\nPATH=${PATH#*:}:/usr/sbin:/sbin\n"+line+"\nexec cryptsetup \"$@\"\n")
	cmd := keyprint(e.t.Context(), e.t, e.Dir, append([]string{"luks"}, args...)...)
	cmd.Env = append(cmd.Env, "PATH="+dir+":"+os.Getenv("PATH"))
	return run(cmd)
}

const dieNow = "kill -9 $PPID; exit"

func TestStressLUKSAddIsKilled(t *testing.T) {
	e, a := newEncrypted(t), newAssassin(t, 3)
	e.Serve()
	for a.left > 0 {
		ctx, kill := context.WithCancel(t.Context())
		finished := a.strike(func() error { return run(keyprint(ctx, t, e.Dir, "luks", "add", e.volume)) }, kill)
		tokens := checkHeader(t, e.volume)
		if a.count("left "+strconv.Itoa(tokens)+" tokens", !finished); finished {
			e.opens()
		}
		// So that some are first tries.
		if a.rng.IntN(8) == 0 {
			testenv.Must(t, e.luks("remove", e.volume))
			testenv.Equal(t, "tokens", checkHeader(t, e.volume), 0)
		}
	}
	testenv.Must(t, e.luks("add", e.volume))
	e.opens()
}

func TestChangesThatAlwaysDieAtOnePlaceDoNotFillTheHeader(t *testing.T) {
	e := newEncrypted(t)
	e.Serve()
	testenv.Must(t, e.luks("add", e.volume))
	for range 3 {
		testenv.Says(t, e.withCryptsetup(`[ "$1" != config ] || { `+dieNow+`; }`, "add", e.volume), "killed")
		testenv.Equal(t, "tokens", checkHeader(t, e.volume), 2)
	}
	testenv.Must(t, e.luks("reseal"))
	e.opens()
}

func TestAnUncommittedTokenSurvivesTheNextReseal(t *testing.T) {
	e := newEncrypted(t)
	e.Serve()
	testenv.Must(t, e.luks("add", e.volume))
	testenv.Says(t, e.withCryptsetup(`[ "$2" != remove ] || { cryptsetup "$@"; `+dieNow+`; }`, "reseal", e.volume), "killed")
	testenv.Says(t, e.withCryptsetup(`[ "$2" != import ] || { `+dieNow+`; }`, "reseal"), "killed")
	e.Palm.Feed(rig.Probe(1))
	testenv.Must(t, e.luks("test", e.volume))
}

func TestCryptsetupDiesWithKeyprint(t *testing.T) {
	e := newEncrypted(t)
	e.Serve()
	pidFile := e.Dir.In("orphan")
	testenv.Says(t, e.withCryptsetup(`[ "$1" != luksAddKey ] || { echo $$ >`+pidFile+`; kill -9 $PPID; exec sleep 40; }`, "add", e.volume), "killed")
	testenv.Eventually(t, "cryptsetup died", func() bool {
		command, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(testenv.Read(t, pidFile))) + "/cmdline")
		return len(command) == 0
	})
}

func TestAPassingFaultDoesNotTakeKeyprintOffADisk(t *testing.T) {
	e := newEncrypted(t)
	e.EnrolPalm(user, 2)
	e.Serve()
	testenv.Must(t, e.luks("add", e.volume))
	testenv.Must(t, remove(t, e.Rig, user, "palm.2"))
	testenv.Says(t, e.withCryptsetup(`[ "$1" != luksAddKey ] || exit 3`, "reseal"), "luksAddKey failed")
	testenv.Must(t, e.luks("reseal"))
	e.opens()
}
