package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"keyprint/internal/durable"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/tpm"
)

// A vault has two slots. Each is a generation number and a master key, or zeros.
const (
	slotSize = 8 + record.KeySize
	// VaultSize is how many bytes a Vault holds.
	VaultSize = 2 * slotSize
)

// A Vault holds the master keys. *tpm.Vault is one.
type Vault interface {
	// Read returns VaultSize bytes, or tpm.ErrEmpty if Create must come first.
	Read(ctx context.Context) (*secret.Bytes, error)
	Create(ctx context.Context, data []byte) error
	Write(ctx context.Context, offset int, data []byte) error
}

// slots is a vault's content.
type slots struct{ *secret.Bytes }

func (s slots) slot(i int) []byte          { return s.Expose()[i*slotSize : (i+1)*slotSize] }
func (s slots) generation(i int) uint64    { return binary.BigEndian.Uint64(s.slot(i)) }
func (s slots) key(i int) record.MasterKey { return s.slot(i)[8:] }

// newest returns the slot that records are sealed under.
func (s slots) newest() int {
	if s.generation(1) > s.generation(0) {
		return 1
	}
	return 0
}

// rotating reports whether the older key is yet to be destroyed.
func (s slots) rotating() bool { return s.generation(1-s.newest()) != 0 }

// fillSpare makes a new key the newest, and returns its slot.
func (s slots) fillSpare() int {
	spare := 1 - s.newest()
	key := secret.Random(record.KeySize)
	defer key.Wipe()
	binary.BigEndian.PutUint64(s.slot(spare), s.generation(1-spare)+1)
	copy(s.key(spare), key.Expose())
	return spare
}

// find returns the live key with that name, or nil.
func (s slots) find(id record.KeyID) record.MasterKey {
	for i := range 2 {
		if s.generation(i) != 0 && s.key(i).ID() == id {
			return s.key(i)
		}
	}
	return nil
}

// A KeyFile is the Vault of a machine with no TPM. Whoever reads the disk, or
// a backup of it, opens every record, so it must never guard a password or a disk.
type KeyFile string

// Read implements Vault.
func (f KeyFile) Read(context.Context) (*secret.Bytes, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoKeyFile{}
	}
	if err != nil {
		return nil, err
	}
	if len(data) != VaultSize {
		return nil, fmt.Errorf("%s is damaged: restore it, or delete it and enrol again", f)
	}
	return secret.Take(data), nil
}

// Create implements Vault.
func (f KeyFile) Create(_ context.Context, data []byte) error {
	return durable.WriteFile(string(f), data, 0o600)
}

// Write implements Vault.
func (f KeyFile) Write(ctx context.Context, offset int, data []byte) error {
	all, err := f.Read(ctx)
	if err != nil {
		return err
	}
	defer all.Wipe()
	copy(all.Expose()[offset:], data)
	return f.Create(ctx, all.Expose())
}

type errNoKeyFile struct{}

func (errNoKeyFile) Error() string        { return "the key file is gone" }
func (errNoKeyFile) Is(target error) bool { return target == tpm.ErrEmpty }
