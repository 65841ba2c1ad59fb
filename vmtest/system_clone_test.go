//go:build vm

package vmtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"keyprint/internal/testenv"
)

func onHost(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

// builtClone returns a clone of the last commit, after make dist.
func builtClone(t *testing.T) string {
	clone := filepath.Join(t.TempDir(), "clone")
	onHost(t, "git", "clone", "-q", "--depth=1", "file://"+testenv.Root(), clone)
	onHost(t, "make", "-C", clone, "dist")
	return clone
}

// TestInstallBelowAFolder needs no guest, but is too slow for make test.
func TestInstallBelowAFolder(t *testing.T) {
	clone, root := builtClone(t), testenv.Dir(t)
	onHost(t, "make", "-C", clone, "install", "DESTDIR="+root)
	testenv.Must(t, os.RemoveAll(clone))

	draw := filepath.Join(t.TempDir(), "draw")
	onHost(t, "go", "build", "-o", draw, "keyprint/internal/synth/draw")
	demo := filepath.Join(testenv.Root(), "scripts", "demo.sh")
	contains(t, onHost(t, filepath.Join(root, "usr/bin/keyprint"), "sandbox", "--", demo, draw), "The demo passed.")

	left := func() string { return onHost(t, "find", root, "!", "-type", "d", "-printf", "%P\n") }
	onHost(t, "make", "-C", testenv.Root(), "uninstall", "DESTDIR="+root)
	contains(t, left(), "etc/keyprint/config.toml")
	onHost(t, "make", "-C", testenv.Root(), "purge", "DESTDIR="+root)
	testenv.Equal(t, "files left", left(), "")
}
