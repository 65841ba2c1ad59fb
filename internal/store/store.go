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

	"keyprint/internal/durable"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/tpm"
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
	// turn keeps readers from seeing the vault before a rotation and the files after it.
	turn *semaphore.Weighted
}

// New returns the store in dir. It touches neither dir nor the vault yet.
func New(dir string, vault Vault) *Store {
	return &Store{dir: dir, suffix: recordSuffix, vault: vault, turn: semaphore.NewWeighted(1)}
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

// Unseal opens those of a user's records that want accepts. The caller wipes them.
func (s *Store) Unseal(ctx context.Context, owner Owner, want func(record.Meta) bool) (Entries, error) {
	var entries Entries
	err := s.withKeys(ctx, func(keys slots, err error) error {
		if err != nil {
			return err
		}
		// A full disk may stop this, and the records open under either key meanwhile.
		_ = s.finishRotation(ctx, keys)
		if entries, err = s.List(owner); err != nil {
			return err
		}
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
		return nil
	})
	return entries, err
}

// Probe tries the vault. It returns tpm.ErrEmpty if that works but holds no keys.
func (s *Store) Probe(ctx context.Context) error {
	return s.withKeys(ctx, func(_ slots, err error) error { return err })
}

// Put stores a record. It revokes any that had the same ID, and those named in replace.
func (s *Store) Put(ctx context.Context, rec *record.Open, replace ...string) error {
	return s.withKeys(ctx, func(keys slots, err error) error {
		if errors.Is(err, tpm.ErrEmpty) {
			keys = slots{secret.New(VaultSize)}
			defer keys.Wipe()
			keys.fillSpare()
			err = s.vault.Create(ctx, keys.Expose())
		}
		if err != nil {
			return err
		}
		path := s.path(rec.UID, rec.ID())
		write := func() error {
			sealed, err := rec.Seal(keys.key(keys.newest()))
			if err != nil {
				return err
			}
			if err := durable.WriteFile(path, sealed.Bytes(), 0o600); err != nil {
				return err
			}
			for _, id := range replace {
				if id != rec.ID() {
					err = errors.Join(err, s.delete(rec.UID, id))
				}
			}
			return err
		}
		if _, err := os.Lstat(path); err != nil && len(replace) == 0 {
			return write()
		}
		return s.rotate(ctx, keys, write)
	})
}

// Remove revokes records for good. The IDs come from List.
func (s *Store) Remove(ctx context.Context, uid uint32, ids ...string) error {
	return s.withKeys(ctx, func(keys slots, err error) error {
		switch {
		case errors.Is(err, tpm.ErrEmpty): // nothing can open them any more
			return s.delete(uid, ids...)
		case err != nil:
			return fmt.Errorf("nothing was removed, because it could not be revoked: %w", err)
		}
		return s.rotate(ctx, keys, func() error { return s.delete(uid, ids...) })
	})
}

func (s *Store) delete(uid uint32, ids ...string) error {
	for _, id := range ids {
		if err := durable.Remove(s.path(uid, id)); err != nil {
			return err
		}
	}
	return nil
}

// withKeys reads the vault and gives f the store to itself.
func (s *Store) withKeys(ctx context.Context, f func(slots, error) error) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("the TPM is busy: %w", err)
	}
	defer s.turn.Release(1)
	data, err := s.vault.Read(ctx)
	defer data.Wipe()
	return f(slots{data}, err)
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
