package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Bin builds the programs and the PAM module, and returns their folder.
func Bin(tb testing.TB) string {
	tb.Helper()
	if out, err := build(); err != nil {
		tb.Fatalf("make: %v\n%s", err, out)
	}
	return filepath.Join(Root(), "bin")
}

// The lock keeps the tests of two packages from building at once.
var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("flock", filepath.Join(Root(), "Makefile"), "make", "-C", Root()).CombinedOutput()
})

// Dir returns a temporary folder whose path is short enough for a Unix socket.
func Dir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "kp")
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, os.RemoveAll(dir)) })
	return dir
}

// Must ends the test if there was an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Write makes a file and its folders.
func Write(tb testing.TB, path, text string) {
	tb.Helper()
	Must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	if !strings.HasPrefix(text, "#!") {
		Must(tb, os.WriteFile(path, []byte(text), 0o700))
		return
	}
	// A script would not run while a parallel test's child still had it open for writing.
	Must(tb, exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod 700 "$0"`, path, text).Run())
}

// Read returns a file's content.
func Read(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	Must(tb, err)
	return data
}
