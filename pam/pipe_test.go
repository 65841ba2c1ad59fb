package pam_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyprint/internal/testenv"
)

// hear is what the module should make of a helper's packets, one to a line.
func hear(packets string) (shown string, result int) {
	const longest = 1024 // bytes of a packet that the module keeps
	for packet := range strings.SplitSeq(packets, "\n") {
		if packet == "" {
			break
		}
		text, _, _ := strings.Cut(packet[1:min(len(packet), longest)], "\x00")
		if text != "" && packet[0] != 'K' {
			shown += text + "\n"
		}
		switch packet[0] {
		case 'P', 'K':
		case 'Y':
			return shown, success
		case 'N':
			return shown, refused
		default:
			return shown, unavailable
		}
	}
	return shown + "keyprint's PAM helper ended early: run keyprint doctor\n", unavailable
}

// FuzzPipe gives the module, built with the sanitizers, whatever a helper might say.
func FuzzPipe(f *testing.F) {
	long := strings.Repeat("é%n", 3000)
	for _, seed := range []string{
		"", "Y", "N", "U", "y", "\x00Y", "\nY", "Pshow your palm\nY", "PY\nNY\nY", "Ksecret\nY", "Ksecret", "K\nK\nN",
		"P%s%n\x00hidden\nY", "P" + long + "\nY", "K" + long + "\nY", long, strings.Repeat("P.\n", 2000) + "Y",
	} {
		f.Add(seed)
	}
	dir := testenv.Dir(f)
	host, packets := sanitised(f, dir), filepath.Join(dir, "packets")
	testenv.Write(f, filepath.Join(dir, "login"), fmt.Sprintf("auth required %s/pam_keyprint.so mode=now timeout=60 keyring helper=%s bus=%s\n",
		dir, compile(f, filepath.Join(dir, "replay"), "testdata/replay.c"), packets))
	f.Fuzz(func(t *testing.T, said string) {
		said = said[:min(len(said), 100_000)] // a socket takes no packet much longer
		testenv.Write(t, packets, said)
		cmd := exec.Command(host, dir, "login", "nobody")
		out, _ := cmd.CombinedOutput()
		shown, result := hear(said)
		testenv.Equal(t, "what was shown", string(out), shown)
		testenv.Equal(t, "the result", cmd.ProcessState.ExitCode(), result)
	})
}
