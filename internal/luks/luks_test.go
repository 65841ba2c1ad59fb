package luks

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyprint/internal/secret"
	"keyprint/internal/testenv"
)

func text(s string) *secret.Bytes { return secret.Take([]byte(s)) }

func install(t *testing.T, v Volume, passphrase string) error {
	return v.Install(t.Context(), text(testenv.Passphrase), text(passphrase), []byte("token of "+passphrase))
}

func addOwn(t *testing.T, v Volume, passphrase string) {
	file := filepath.Join(t.TempDir(), "key")
	testenv.Write(t, file, passphrase)
	testenv.Cryptsetup(t, testenv.Passphrase, append([]string{"luksAddKey", "--key-file=-", string(v), file}, testenv.QuickKDF...)...)
}

// opens expects exactly these passphrases to work, besides the user's, and the last to be ours.
func opens(t *testing.T, v Volume, passphrases ...string) {
	t.Helper()
	for _, p := range append(passphrases, testenv.Passphrase) {
		testenv.Must(t, v.Try(t.Context(), text(p)))
	}
	h, err := v.Header(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "keyslots", len(h.slots), len(passphrases)+1)
	for _, token := range h.Tokens {
		testenv.Equal(t, "a token", string(token.Sealed), "token of "+passphrases[len(passphrases)-1])
	}
}

func TestInstallReplacesOnlyItsOwn(t *testing.T) {
	v := Volume(testenv.NewVolume(t))
	testenv.Cryptsetup(t, `{"type":"other","keyslots":["0"]}`, "token", "import", string(v))
	testenv.Must(t, install(t, v, "first"))
	addOwn(t, v, "theirs")
	testenv.Must(t, install(t, v, "second"))
	opens(t, v, "theirs", "second")

	// The user kills our keyslot, and one of theirs takes its number.
	testenv.Cryptsetup(t, "", "luksKillSlot", string(v), "3")
	addOwn(t, v, "filler")
	addOwn(t, v, "usurper")
	testenv.Must(t, v.Remove(t.Context()))
	opens(t, v, "theirs", "filler", "usurper")
	testenv.Cryptsetup(t, "", "token", "export", "--token-id=0", string(v))
}

func TestPowerLostAtAnyStep(t *testing.T) {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	cryptsetup, err := exec.LookPath("cryptsetup")
	testenv.Must(t, err)
	dir := t.TempDir()
	// Once its allowance of changes is spent, this cryptsetup does nothing more.
	testenv.Write(t, filepath.Join(dir, "cryptsetup"), fmt.Sprintf(`#!/bin/sh
if [ "$1" != isLuks ] && [ -n "$CHANGES" ]; then
	echo >>%[1]s/used
	[ "$(wc -l <%[1]s/used)" -le "$CHANGES" ] || exit 137
fi
exec %[2]s "$@"`, dir, cryptsetup))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	changes := 0
	for finished := false; !finished; changes++ {
		v := Volume(testenv.NewVolume(t))
		testenv.Must(t, install(t, v, "old"))
		testenv.Write(t, filepath.Join(dir, "used"), "")
		t.Setenv("CHANGES", fmt.Sprint(changes))
		finished = install(t, v, "new") == nil
		t.Setenv("CHANGES", "")

		h, err := v.Header(t.Context())
		testenv.Must(t, err)
		testenv.Equal(t, "keyslots that are not ours", h.otherWaysIn, 1)
		if v.Try(t.Context(), text("old")) != nil {
			testenv.Must(t, v.Try(t.Context(), text("new")))
		}
		addOwn(t, v, "theirs")
		testenv.Must(t, install(t, v, "newer"))
		opens(t, v, "theirs", "newer")
	}
	testenv.Equal(t, "moments tried", changes, 7)
}

func TestATornHeaderIsMendedFromItsCopy(t *testing.T) {
	v := Volume(testenv.NewVolume(t))
	f, err := os.OpenFile(string(v), os.O_WRONLY, 0)
	testenv.Must(t, err)
	_, err = f.WriteAt(make([]byte, 512), binarySize)
	testenv.Must(t, err)
	testenv.Must(t, f.Close())
	testenv.Must(t, install(t, v, "ours"))
	opens(t, v, "ours")
}

func TestRefusalsChangeNothing(t *testing.T) {
	plain := filepath.Join(t.TempDir(), "plain")
	testenv.Write(t, plain, strings.Repeat("data", 2000))
	full := testenv.NewVolume(t)
	testenv.Cryptsetup(t, `{"type":"other","keyslots":[],"padding":"`+strings.Repeat("x", 11000)+`"}`, "token", "import", full)
	alone := testenv.NewVolume(t)
	testenv.Must(t, install(t, Volume(alone), "ours"))
	testenv.Cryptsetup(t, "", "luksKillSlot", alone, "0")
	testenv.Says(t, Volume(alone).Remove(t.Context()), "the only keyslot")

	for path, want := range map[string]string{
		plain: "is not a LUKS volume", full: "is full", alone: "the only keyslot",
		testenv.NewVolume(t, "--type=luks1"): "is LUKS1",
	} {
		before := testenv.Read(t, path)
		testenv.Says(t, install(t, Volume(path), "new"), want)
		testenv.Equal(t, want+": unchanged", bytes.Equal(testenv.Read(t, path), before), true)
	}

	v, tight := Volume(testenv.NewVolume(t)), Volume(testenv.NewVolume(t, "--luks2-keyslots-size=256K"))
	testenv.Is(t, v.Install(t.Context(), text("wrong"), text("new"), nil), ErrWrongPassphrase)
	testenv.Says(t, install(t, tight, "new"), "luksAddKey failed", "space")
	for _, v := range []Volume{v, tight} {
		opens(t, v)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(testenv.Read(f, testenv.NewVolume(f))[:16384])
	f.Fuzz(func(t *testing.T, data []byte) {
		if h, err := parse(bytes.NewReader(data)); err == nil && h.otherWaysIn > len(h.slots) {
			t.Fatal("there are more ways in than keyslots")
		}
	})
}
