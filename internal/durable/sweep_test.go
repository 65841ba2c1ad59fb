package durable_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/renameio/v2"

	"keyprint/internal/durable"
	"keyprint/internal/testenv"
)

// What a crash leaves of a key file holds the very key that the next write is to destroy.
func TestAWriteClearsAwayWhatACrashLeft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "key")
	left, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir))
	testenv.Must(t, err)
	testenv.Must(t, left.Close())
	testenv.Write(t, filepath.Join(dir, ".key2"), "someone's own")
	testenv.Must(t, durable.WriteFile(path, []byte("new"), 0o600))
	files, err := os.ReadDir(dir)
	testenv.Must(t, err)
	testenv.Equal(t, "the files", fmt.Sprint(files), "[- .key2 - key]")
}
