package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"keyprint/internal/durable"
	"keyprint/internal/record"
)

// rotate writes a new master key, makes a change, and destroys the old key.
// While both keys exist every record opens, and the next use of the store
// finishes the job, so a crash at any point loses nothing.
func (s *Store) rotate(ctx context.Context, keys slots, change func() error) error {
	if err := s.finishRotation(ctx, keys); err != nil {
		return err
	}
	spare := keys.fillSpare()
	if err := s.vault.Write(ctx, spare*slotSize, keys.slot(spare)); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	if err := s.finishRotation(ctx, keys); err != nil {
		return fmt.Errorf("the old record is deleted but not yet revoked, which the next attempt will try again: %w", err)
	}
	return nil
}

func (s *Store) finishRotation(ctx context.Context, keys slots) error {
	if !keys.rotating() {
		return nil
	}
	old := 1 - keys.newest()
	users, err := readFolder(s.dir)
	if err != nil {
		return err
	}
	for _, user := range users {
		if !user.IsDir() {
			continue
		}
		dir := filepath.Join(s.dir, user.Name())
		files, err := readFolder(dir)
		if err != nil {
			return err
		}
		for _, file := range files {
			path := filepath.Join(dir, file.Name())
			switch {
			case file.IsDir():
			case strings.HasPrefix(file.Name(), "."): // left by a crash in mid-write
				err = durable.Remove(path)
			case filepath.Ext(path) == recordSuffix, filepath.Ext(path) == asideSuffix:
				err = s.withSuffix(filepath.Ext(path)).rewrap(path, keys.key(old), keys.key(1-old))
			}
			if err != nil {
				return err
			}
		}
	}
	if err := s.vault.Write(ctx, old*slotSize, make([]byte, slotSize)); err != nil {
		return err
	}
	clear(keys.slot(old))
	return nil
}

// rewrap moves one file to the new key. A file that the old key does not open
// has nothing to lose. Any other error must keep the old key alive.
func (s *Store) rewrap(path string, from, to record.MasterKey) error {
	sealed, err := readRecord(path)
	if err == nil {
		if path != s.path(sealed.UID, sealed.ID()) {
			return nil // a stray copy must not outlive its original
		}
		err = sealed.Rewrap(from, to)
	}
	if errors.Is(err, record.ErrDamaged) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return durable.WriteFile(path, sealed.Bytes(), 0o600)
}
