package daemon

import (
	"context"
	"errors"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"keyprint/daemon/config"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/tpm"
)

// requireTPM refuses a key file, which never guards a password or a disk.
func (r *request) requireTPM() error {
	if r.config.KeyStore != config.TPM {
		return errors.New(`this needs a TPM, and the configuration has key_store = "file"`)
	}
	return nil
}

// aside holds stored passwords and what is known of disks.
func (d *Daemon) aside() *store.Store { return d.stores[config.TPM].Aside() }

// asideIDs lists what an owner has set aside, without the TPM.
func (d *Daemon) asideIDs(owner store.Owner) (ids []string) {
	entries, _ := d.aside().List(owner) // what cannot be listed cannot be used either
	for _, e := range entries {
		if !errors.Is(e.Err, store.ErrForeign) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// putAside seals a value as kind.name, and revokes the IDs in replace.
func (d *Daemon) putAside(ctx context.Context, owner store.Owner, kind, name string, value any, replace ...string) error {
	plain, err := cbor.Marshal(value)
	if err != nil {
		return err
	}
	rec := &record.Open{
		User: owner.Name, UID: owner.UID, Trait: kind, Name: name,
		Secret: secret.New(record.KeySize), Helper: secret.Take(plain),
	}
	defer rec.Wipe()
	return d.aside().Put(ctx, rec, replace...)
}

var errNothingAside = errors.New("it is missing, or can no longer be opened")

func (d *Daemon) getAside(ctx context.Context, owner store.Owner, id string, value any) error {
	ctx, cancel := context.WithTimeout(ctx, tpmTimeout)
	defer cancel()
	entries, err := d.aside().Unseal(ctx, owner, func(m record.Meta) bool { return m.ID() == id })
	defer entries.Wipe()
	if err != nil && !errors.Is(err, tpm.ErrEmpty) {
		return err
	}
	if opened := entries.Opened(); len(opened) == 1 {
		return cbor.Unmarshal(opened[0].Helper.Expose(), value)
	}
	return errNothingAside
}

func (d *Daemon) dropAside(ctx context.Context, owner store.Owner, ids ...string) error {
	have := d.asideIDs(owner)
	if ids = slices.DeleteFunc(ids, func(id string) bool { return !slices.Contains(have, id) }); len(ids) == 0 {
		return nil
	}
	return d.aside().Remove(ctx, owner.UID, ids...)
}
