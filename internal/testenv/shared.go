// Package testenv gives tests the real parts that they run against.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns a path in the folder of real images and models, which is
// $KEYPRINT_SHARED or else ../shared. Without that path the test is skipped.
func Shared(tb testing.TB, elem ...string) string {
	tb.Helper()
	dir := os.Getenv("KEYPRINT_SHARED")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared")
	}
	path := filepath.Join(append([]string{dir}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		Skip(tb, "it needs real samples or models at "+path)
	}
	return path
}

// Skip skips a test loudly, or fails it where KEYPRINT_NO_SKIP is set.
func Skip(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("KEYPRINT_NO_SKIP") != "" {
		tb.Fatal("cannot run: " + reason)
	}
	tb.Skip("SKIPPED: " + reason)
}
