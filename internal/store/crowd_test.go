package store_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"keyprint/internal/store"
	"keyprint/internal/testenv"
)

func onFile(t *testing.T) (string, *store.Store) {
	dir := t.TempDir()
	s := store.New(dir, store.KeyFile(filepath.Join(dir, "key")))
	testenv.Must(t, errors.Join(put(s, first, "1", "doomed"), put(s, second, "1", "kept")))
	return dir, s
}

func TestARemovalDoesNotHoldUpReaders(t *testing.T) {
	dir, s := onFile(t)
	// The rotation stands still while it reads this pipe.
	slow := filepath.Join(dir, "1000", "slow.kps")
	testenv.Must(t, syscall.Mkfifo(slow, 0o600))
	removed := make(chan error, 1)
	go func() { removed <- s.Remove(t.Context(), first.UID, "palm.1") }()
	pipe, err := os.OpenFile(slow, os.O_WRONLY, 0)
	testenv.Must(t, err)
	defer pipe.Close()

	read := make(chan string, 1)
	go func() { read <- contents(s, second) }()
	testenv.Eventually(t, "the reader was served", func() bool { return len(read) > 0 })
	testenv.Equal(t, "the other user's", <-read, one("palm.1", "kept"))
	testenv.Must(t, errors.Join(pipe.Close(), <-removed))
}

func TestStressReadersSeeEveryRecordThroughRotations(t *testing.T) {
	_, s := onFile(t)
	var readers sync.WaitGroup
	done := make(chan struct{})
	for range 3 {
		readers.Go(func() {
			for {
				if got := contents(s, second); got != one("palm.1", "kept") {
					t.Errorf("a reader saw %s", got)
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	defer readers.Wait()
	defer close(done)
	for i := range testenv.Times(20, 1000) {
		testenv.Must(t, put(s, first, "1", fmt.Sprint(i)))
	}
}

func TestARotationThatIsStuckOnAFileEndsWithItsRemoval(t *testing.T) {
	dir, s := onFile(t)
	backup := testenv.Read(t, filepath.Join(dir, "1000", "palm.1.kpr"))
	// A link to itself cannot be read, as a bad sector cannot.
	testenv.Must(t, os.Symlink("palm.2.kpr", filepath.Join(dir, "1001", "palm.2.kpr")))
	testenv.Says(t, s.Remove(t.Context(), first.UID, "palm.1"), "not yet revoked", "palm.2.kpr")
	testenv.Must(t, s.Remove(t.Context(), second.UID, "palm.2"))
	testenv.Write(t, filepath.Join(dir, "1000", "palm.1.kpr"), string(backup))
	testenv.Equal(t, "the restored record", contents(s, first), one("palm.1", store.ErrRevoked))
	testenv.Equal(t, "the whole one", contents(s, second), one("palm.1", "kept"))
}

func TestALinkedFolderKeepsItsRecords(t *testing.T) {
	dir, s := onFile(t)
	folder, elsewhere := filepath.Join(dir, "1001"), filepath.Join(t.TempDir(), "moved")
	testenv.Must(t, errors.Join(os.Rename(folder, elsewhere), os.Symlink(elsewhere, folder)))
	testenv.Must(t, s.Remove(t.Context(), first.UID, "palm.1"))
	testenv.Equal(t, "the linked user's", contents(s, second), one("palm.1", "kept"))
}
