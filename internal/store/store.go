// Package store keeps sealed records on disk under a master key in a vault.
// Removing or replacing a record destroys that key and moves the other records
// to a new one, so a copy of the old record never opens again.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"

	"keyprint/internal/record"
)

// The endings of enrolments, and of the other secrets that are kept beside them.
const recordSuffix, asideSuffix = ".kpr", ".kps"

var (
	// ErrRevoked means that the record's master key no longer exists.
	ErrRevoked = errors.New("the record was revoked, or sealed by another TPM")
	// ErrForeign means that the record was made for another user or under another name.
	ErrForeign = errors.New("the record belongs to another account")
)

// An Owner is the account that a record belongs to.
type Owner struct {
	Name string
	UID  uint32
}

// An Entry is one file in a user's folder.
type Entry struct {
	ID string
	// Err says why the file is of no use. Meta is then incomplete.
	Err  error
	Meta record.Meta
	// Open is set by Unseal, unless Err is.
	Open *record.Open

	sealed *record.Sealed
}

// Entries are a user's files, in the order of their IDs.
type Entries []Entry

// Usable describes the records that show no fault.
func (es Entries) Usable() (metas []record.Meta) {
	for _, e := range es {
		if e.Err == nil {
			metas = append(metas, e.Meta)
		}
	}
	return metas
}

// Opened returns the records that were unsealed.
func (es Entries) Opened() (opened []*record.Open) {
	for _, e := range es {
		if e.Open != nil {
			opened = append(opened, e.Open)
		}
	}
	return opened
}

// Wipe erases the unsealed records.
func (es Entries) Wipe() {
	for _, rec := range es.Opened() {
		rec.Wipe()
	}
}

// A Store is safe for concurrent use within one process.
type Store struct {
	dir, suffix string
	vault       Vault
	// turn is held for each use of the vault, and by a reader until it has
	// read its files, so that no key comes or goes between the two.
	turn *semaphore.Weighted
	// writer is held for a whole change.
	writer *semaphore.Weighted
}

// New returns the store in dir. It touches neither dir nor the vault yet.
func New(dir string, vault Vault) *Store {
	return &Store{dir: dir, suffix: recordSuffix, vault: vault, turn: semaphore.NewWeighted(1), writer: semaphore.NewWeighted(1)}
}

// Aside returns a store for secrets that are not enrolments, under the same master key.
func (s *Store) Aside() *Store { return s.withSuffix(asideSuffix) }

func (s *Store) withSuffix(suffix string) *Store {
	view := *s
	view.suffix = suffix
	return &view
}

func (s *Store) folder(uid uint32) string {
	return filepath.Join(s.dir, strconv.FormatUint(uint64(uid), 10))
}

func (s *Store) path(uid uint32, id string) string { return filepath.Join(s.folder(uid), id+s.suffix) }

// List reads a user's records without the vault, so their Meta is not yet proved genuine.
func (s *Store) List(owner Owner) (Entries, error) {
	files, err := readFolder(s.folder(owner.UID))
	if err != nil {
		return nil, err
	}
	var entries Entries
	for _, file := range files {
		id, ok := strings.CutSuffix(file.Name(), s.suffix)
		if !ok || strings.HasPrefix(id, ".") {
			continue
		}
		e := Entry{ID: id}
		if e.sealed, e.Err = readRecord(s.path(owner.UID, id)); e.Err == nil {
			if m := e.sealed.Meta; m.User == owner.Name && m.UID == owner.UID && m.ID() == id {
				e.Meta = m
			} else {
				e.Err = ErrForeign
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Find returns the owner of the records that carry a user name, or that lie
// under a uid given as text. It is for accounts that no longer exist.
func (s *Store) Find(user string) (_ Owner, found bool) {
	folders, _ := readFolder(s.dir) // what cannot be read is not found
	for _, folder := range folders {
		dir := filepath.Join(s.dir, folder.Name())
		files, _ := readFolder(dir)
		for _, file := range files {
			sealed, err := readRecord(filepath.Join(dir, file.Name()))
			if err == nil && sealed.User != "" && dir == s.folder(sealed.UID) && (sealed.User == user || folder.Name() == user) {
				return Owner{sealed.User, sealed.UID}, true
			}
		}
	}
	return Owner{}, false
}

// Unseal opens those of a user's records that want accepts. The caller wipes them.
func (s *Store) Unseal(ctx context.Context, owner Owner, want func(record.Meta) bool) (entries Entries, err error) {
	var keys slots
	defer func() { keys.Wipe() }()
	orphaned := false
	err = s.withVault(ctx, func() (err error) {
		if keys.Bytes, err = s.vault.Read(ctx); err != nil {
			return err
		}
		// A rotation with no writer was interrupted.
		orphaned = keys.rotating() && s.writer.TryAcquire(1)
		entries, err = s.List(owner)
		return err
	})
	for i := range entries {
		e := &entries[i]
		if e.Err != nil || !want(e.Meta) {
			continue
		}
		if master := keys.find(e.sealed.KeyID); master == nil {
			e.Err = ErrRevoked
		} else {
			e.Open, e.Err = e.sealed.Unseal(master)
		}
	}
	if orphaned {
		defer s.writer.Release(1)
		ctx, cancel := context.WithTimeout(ctx, resumeLimit)
		defer cancel()
		// A full disk may stop this, and the records open under either key meanwhile.
		_ = s.finishRotation(ctx, keys)
	}
	return entries, err
}

// Probe tries the vault. It returns tpm.ErrEmpty if that works but holds no keys.
func (s *Store) Probe(ctx context.Context) error {
	keys, err := s.readKeys(ctx)
	keys.Wipe()
	return err
}

func (s *Store) readKeys(ctx context.Context) (keys slots, err error) {
	err = s.withVault(ctx, func() (err error) {
		keys.Bytes, err = s.vault.Read(ctx)
		return err
	})
	return keys, err
}

func (s *Store) withVault(ctx context.Context, f func() error) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("the TPM is busy: %w", err)
	}
	defer s.turn.Release(1)
	return f()
}

func readFolder(dir string) ([]fs.DirEntry, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

func readRecord(path string) (*record.Sealed, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, record.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return record.Parse(data)
}
