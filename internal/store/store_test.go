package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/internal/testenv"
	"keyprint/tpm"
)

var (
	first  = store.Owner{Name: "first", UID: 1000}
	second = store.Owner{Name: "second", UID: 1001}
)

func put(s *store.Store, owner store.Owner, name, helper string) error {
	rec := &record.Open{
		User: owner.Name, UID: owner.UID, Trait: "palm", Name: name,
		Secret: secret.Random(record.KeySize), Helper: secret.Take([]byte(helper)),
	}
	defer rec.Wipe()
	return s.Put(context.Background(), rec)
}

// contents maps each ID to its helper data, or to why it does not open.
func contents(s *store.Store, owner store.Owner) string {
	entries, err := s.Unseal(context.Background(), owner, func(record.Meta) bool { return true })
	if err != nil {
		return err.Error()
	}
	defer entries.Wipe()
	all := map[string]any{}
	for _, e := range entries {
		if all[e.ID] = e.Err; e.Err == nil {
			all[e.ID] = string(e.Open.Helper.Expose())
		}
	}
	return fmt.Sprint(all)
}

func one(id string, content any) string { return fmt.Sprint(map[string]any{id: content}) }

func onTPM(t *testing.T) (string, store.Vault) {
	dir := t.TempDir()
	return dir, &tpm.Vault{Chip: testenv.NewTPM(t).Chip(), Anchor: filepath.Join(dir, "anchor"), Size: store.VaultSize}
}

func TestRevokingIsFinal(t *testing.T) {
	for name, revoke := range map[string]func(*store.Store) error{
		"remove":  func(s *store.Store) error { return s.Remove(t.Context(), first.UID, "palm.1") },
		"replace": func(s *store.Store) error { return put(s, first, "1", "new") },
	} {
		t.Run(name, func(t *testing.T) {
			dir, vault := onTPM(t)
			s := store.New(dir, vault)
			testenv.Must(t, errors.Join(put(s, first, "1", "old"), put(s, second, "1", "kept")))
			path, backup := filepath.Join(dir, "1000", "palm.1.kpr"), filepath.Join(dir, "1000.bak", "palm.1.kpr")
			testenv.Write(t, backup, string(testenv.Read(t, path)))

			testenv.Must(t, revoke(s))
			testenv.Must(t, os.Rename(backup, path))
			testenv.Equal(t, "the restored record", contents(s, first), one("palm.1", store.ErrRevoked))
			testenv.Equal(t, "the other user's", contents(s, second), one("palm.1", "kept"))
		})
	}
}

func TestARecordBelongsToOneNameAndUID(t *testing.T) {
	dir, vault := onTPM(t)
	s := store.New(dir, vault)
	testenv.Must(t, put(s, first, "1", "mine"))
	foreign := one("palm.1", store.ErrForeign)
	testenv.Equal(t, "a reused uid", contents(s, store.Owner{Name: "newcomer", UID: first.UID}), foreign)
	testenv.Must(t, os.Rename(filepath.Join(dir, "1000"), filepath.Join(dir, "1001")))
	testenv.Equal(t, "a reused name", contents(s, store.Owner{Name: first.Name, UID: second.UID}), foreign)
}

func TestDamageStaysInOneRecord(t *testing.T) {
	dir, vault := onTPM(t)
	s := store.New(dir, vault)
	testenv.Must(t, errors.Join(put(s, first, "1", "a"), put(s, second, "1", "b"), put(s, second, "2", "c")))
	testenv.Write(t, filepath.Join(dir, "1000", "palm.1.kpr"), "KPR rubbish")
	testenv.Must(t, s.Remove(t.Context(), second.UID, "palm.1"))
	testenv.Equal(t, "the damaged one", contents(s, first), one("palm.1", record.ErrDamaged))
	testenv.Equal(t, "the whole one", contents(s, second), one("palm.2", "c"))
}

// failing stands for a power cut just before, or just after, one write to the vault.
type failing struct {
	store.Vault
	countdown int
	after     bool
}

var errCut = errors.New("power cut")

func (f *failing) Write(ctx context.Context, offset int, data []byte) error {
	if f.countdown--; f.countdown != 0 {
		return f.Vault.Write(ctx, offset, data)
	}
	if f.after {
		return errors.Join(errCut, f.Vault.Write(ctx, offset, data))
	}
	return errCut
}

func TestInterruptedRevocationLosesNothingAndFinishes(t *testing.T) {
	for _, cut := range []failing{{countdown: 1}, {countdown: 1, after: true}, {countdown: 2}, {countdown: 2, after: true}} {
		dir, vault := onTPM(t)
		s := store.New(dir, vault)
		testenv.Must(t, errors.Join(put(s, first, "1", "doomed"), put(s, second, "1", "kept")))
		path := filepath.Join(dir, "1000", "palm.1.kpr")
		backup, deletes := testenv.Read(t, path), cut.countdown == 2
		cut.Vault = vault
		testenv.Is(t, store.New(dir, &cut).Remove(t.Context(), first.UID, "palm.1"), errCut)

		testenv.Equal(t, "the other user's", contents(s, second), one("palm.1", "kept"))
		want := one("palm.1", "doomed")
		if deletes {
			testenv.Write(t, path, string(backup))
			want = one("palm.1", store.ErrRevoked)
		}
		testenv.Equal(t, "the record being removed", contents(s, first), want)
	}
}

func TestAnyOrderOfChangesKeepsExactlyWhatWasPut(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(base, "")
		s := store.New(dir, store.KeyFile(filepath.Join(dir, "key")))
		want := map[string]any{}
		for i, remove := range rapid.SliceOfN(rapid.Bool(), 1, 5).Draw(t, "removes") {
			name := rapid.SampledFrom([]string{"1", "2"}).Draw(t, "name")
			var err error
			if remove && i > 0 {
				err = s.Remove(t.Context(), first.UID, "palm."+name)
				delete(want, "palm."+name)
			} else {
				err = put(s, first, name, fmt.Sprint(i))
				want["palm."+name] = fmt.Sprint(i)
			}
			if got := contents(s, first); err != nil || got != fmt.Sprint(want) {
				t.Fatalf("got %v and %v, want %v", got, err, want)
			}
		}
	})
}
