package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Passphrase opens each volume that NewVolume makes.
const Passphrase = "open sesame"

// QuickKDF has cryptsetup spend no time on a passphrase.
var QuickKDF = []string{"--pbkdf=pbkdf2", "--pbkdf-force-iterations=1000"}

// NewVolume returns a file with a LUKS2 header, unless the options say otherwise.
func NewVolume(tb testing.TB, options ...string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "volume")
	Write(tb, path, "")
	Must(tb, os.Truncate(path, 20<<20))
	if len(options) == 0 {
		options = []string{"--luks2-keyslots-size=2M"} // wiping the usual 16 MB takes a while
	}
	Cryptsetup(tb, Passphrase, slices.Concat([]string{"luksFormat", path, "-"}, QuickKDF, options)...)
	return path
}

// Cryptsetup runs it with that input, and returns its output.
func Cryptsetup(tb testing.TB, stdin string, args ...string) string {
	tb.Helper()
	cmd := exec.Command("sh", append([]string{"-c", `PATH=$PATH:/usr/sbin:/sbin exec cryptsetup --batch-mode "$@"`, "sh"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		tb.Fatalf("cryptsetup %s: %v: %s", args[0], err, out)
	}
	return string(out)
}
