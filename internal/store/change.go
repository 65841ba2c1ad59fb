package store

import (
	"context"
	"errors"
	"fmt"
	"os"

	"keyprint/internal/durable"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/tpm"
)

// Put stores a record. It revokes any that had the same ID, and those named in
// replace. It also deletes those of the user's that no key opens any more,
// since they would still claim their sensors.
func (s *Store) Put(ctx context.Context, rec *record.Open, replace ...string) error {
	return s.change(ctx, func(keys slots, err error) error {
		if errors.Is(err, tpm.ErrEmpty) {
			keys = slots{secret.New(VaultSize)}
			defer keys.Wipe()
			keys.fillSpare()
			err = s.withVault(ctx, func() error { return s.vault.Create(ctx, keys.Expose()) })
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
			if s.suffix == recordSuffix {
				s.deleteRevoked(Owner{rec.User, rec.UID}, keys)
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

// deleteRevoked only tidies, so nothing that it meets is an error.
func (s *Store) deleteRevoked(owner Owner, keys slots) {
	entries, _ := s.List(owner)
	for _, e := range entries {
		if e.sealed != nil && keys.find(e.sealed.KeyID) == nil {
			_ = s.delete(owner.UID, e.ID)
		}
	}
}

// Remove revokes records for good. The IDs come from List.
func (s *Store) Remove(ctx context.Context, uid uint32, ids ...string) error {
	return s.change(ctx, func(keys slots, err error) error {
		switch {
		case errors.Is(err, tpm.ErrEmpty): // nothing can open them any more
			return s.delete(uid, ids...)
		case err != nil:
			return fmt.Errorf("nothing was removed, because it could not be revoked: %w", err)
		}
		// An earlier rotation may be stuck on one of these very files, or for want of its room.
		for _, id := range ids {
			if sealed, err := readRecord(s.path(uid, id)); keys.rotating() && (err != nil || sealed.KeyID != keys.key(keys.newest()).ID()) {
				if err := s.delete(uid, id); err != nil {
					return err
				}
			}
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

// change reads the vault, and makes f the only writer. Readers carry on meanwhile.
func (s *Store) change(ctx context.Context, f func(slots, error) error) error {
	if err := s.writer.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("another change is under way: %w", err)
	}
	defer s.writer.Release(1)
	keys, err := s.readKeys(ctx)
	defer keys.Wipe()
	return f(keys, err)
}
