package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"keyprint/internal/durable"
	"keyprint/internal/record"
)

const (
	// rewrappers work at once, so that the file system can share a flush among them.
	rewrappers = 16
	// resumeLimit is what an attempt spends on an interrupted rotation. The next carries on.
	resumeLimit = 2 * time.Second
)

// rotate writes a new master key, makes a change, and destroys the old key.
// While both keys exist every record opens, and the next use of the store
// finishes the job, so a crash at any point loses nothing.
func (s *Store) rotate(ctx context.Context, keys slots, change func() error) error {
	if err := s.finishRotation(ctx, keys); err != nil {
		return err
	}
	spare := keys.fillSpare()
	if err := s.writeSlot(ctx, spare, keys.slot(spare)); err != nil {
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
	err := s.rewrapAll(ctx, rewrappers, keys.key(old), keys.key(1-old))
	if err != nil {
		// A full disk has only the room that the deleted record left.
		err = s.rewrapAll(ctx, 1, keys.key(old), keys.key(1-old))
	}
	if err == nil {
		err = s.writeSlot(ctx, old, make([]byte, slotSize))
	}
	if err == nil {
		clear(keys.slot(old))
	}
	return err
}

func (s *Store) writeSlot(ctx context.Context, slot int, data []byte) error {
	return s.withVault(ctx, func() error { return s.vault.Write(ctx, slot*slotSize, data) })
}

func (s *Store) rewrapAll(ctx context.Context, workers int, from, to record.MasterKey) error {
	users, err := readFolder(s.dir)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, user := range users {
		// List follows a link to a folder, so its records must be moved too.
		dir := filepath.Join(s.dir, user.Name())
		if info, err := os.Stat(dir); err != nil || info.IsDir() {
			group.Go(func() error { return s.rewrapFolder(ctx, dir, from, to) })
		}
	}
	return group.Wait()
}

func (s *Store) rewrapFolder(ctx context.Context, dir string, from, to record.MasterKey) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	files, err := readFolder(dir)
	for _, file := range files {
		switch path := filepath.Join(dir, file.Name()); {
		case err != nil, file.IsDir():
		case strings.HasPrefix(file.Name(), "."): // left by a crash in mid-write
			err = durable.Remove(path)
		case filepath.Ext(path) == recordSuffix, filepath.Ext(path) == asideSuffix:
			err = s.withSuffix(filepath.Ext(path)).rewrap(path, from, to)
		}
	}
	return err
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
	if errors.Is(err, record.ErrDamaged) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return durable.WriteFile(path, sealed.Bytes(), 0o600)
}
