package durable_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"keyprint/internal/durable"
	"keyprint/internal/testenv"
)

func TestWriteNeverTouchesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "b", "file")
	testenv.Must(t, durable.WriteFile(path, []byte("old"), 0o600))
	old, err := os.Open(path)
	testenv.Must(t, err)
	defer old.Close()

	testenv.Must(t, durable.WriteFile(path, []byte("new"), 0o600))
	before, err := io.ReadAll(old)
	testenv.Must(t, err)
	testenv.Equal(t, "the old file", string(before), "old")
	testenv.Equal(t, "the new file", string(testenv.Read(t, path)), "new")
	for name, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		info, err := os.Stat(name)
		testenv.Must(t, err)
		testenv.Equal(t, name, info.Mode().Perm(), want)
	}
}
