package daemon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"keyprint/daemon/config"
	"keyprint/daemon/lockout"
	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/layout"
	"keyprint/internal/store"
	"keyprint/tpm"
)

const diskKind = "disk"

// Disks are the machine's. No account has this uid.
var diskOwner = store.Owner{UID: math.MaxUint32}

// diskState is set aside as "disk.<uuid>". The daemon never reads a disk:
// root's keyprint luks does, and brings the two into step.
type diskState struct {
	Device string `cbor:"1,keyasint"`
	User   string `cbor:"2,keyasint"`
	UID    uint32 `cbor:"3,keyasint"`
	// Sealed is the token in the header. Next is one that may or may not be there yet.
	Sealed *sealing `cbor:"4,keyasint"`
	Next   *sealing `cbor:"5,keyasint"`
	// Passphrases and PIN let a reseal run by itself. They are kept only if
	// this state lies on that very volume, where they open nothing that is not open already.
	Passphrases [][]byte `cbor:"6,keyasint"`
	PIN         []byte   `cbor:"7,keyasint"`
}

// A sealing is what the daemon remembers of a token.
type sealing struct {
	Secret     tpm.BootSecret `cbor:"1,keyasint"` // without its private part
	Enrolments []string       `cbor:"2,keyasint"`
	Rules      disk.Rules     `cbor:"3,keyasint"`
	Boot       [36]byte       `cbor:"4,keyasint"` // the ID of the boot in which it was made
}

func (s *sealing) holdsAny(ids []string) bool {
	return s != nil && slices.ContainsFunc(s.Enrolments, func(id string) bool { return slices.Contains(ids, id) })
}

func (s *diskState) wipe() {
	clear(s.PIN)
	for _, p := range s.Passphrases {
		clear(p)
	}
}

func (s *diskState) action() config.Action {
	if s.Sealed != nil && s.Sealed.Secret.PIN {
		return config.DiskWithPIN
	}
	return config.Disk
}

func (d *Daemon) diskUUIDs() (uuids []string) {
	for _, id := range d.asideIDs(diskOwner) {
		uuids = append(uuids, strings.TrimPrefix(id, diskKind+"."))
	}
	return uuids
}

// disk returns an empty state for a volume that is unknown, or whose state a cleared TPM took.
func (d *Daemon) disk(ctx context.Context, uuid string) (*diskState, error) {
	if len(uuid) != 36 || strings.Trim(uuid, "0123456789abcdef-") != "" {
		return nil, api.Invalid.Errorf("%.64q is not a volume's UUID", uuid)
	}
	s := new(diskState)
	if err := d.getAside(ctx, diskOwner, diskKind+"."+uuid, s); err != nil && !errors.Is(err, errNothingAside) {
		return nil, err
	}
	return s, nil
}

// changeDisk lets root work on one volume's state.
func (d *Daemon) changeDisk(ctx context.Context, c Caller, uuid string, f func(context.Context, *diskState) error) error {
	if _, err := d.beginAsRoot(c, ""); err != nil {
		return err
	}
	return d.change(ctx, func(ctx context.Context) error {
		s, err := d.disk(ctx, uuid)
		if err != nil {
			return err
		}
		defer s.wipe()
		return f(ctx, s)
	})
}

// ListDisks says, to root, which volumes need a reseal.
func (d *Daemon) ListDisks(ctx context.Context, c Caller) (list []api.Disk, err error) {
	if _, err := d.beginAsRoot(c, ""); err != nil {
		return nil, err
	}
	for _, uuid := range d.diskUUIDs() {
		err := d.changeDisk(ctx, c, uuid, func(ctx context.Context, s *diskState) error {
			state, detail, err := d.judgeDisk(ctx, c, s)
			list = append(list, api.Disk{UUID: uuid, Device: s.Device, User: s.User, State: state, Detail: detail})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (d *Daemon) judgeDisk(ctx context.Context, c Caller, s *diskState) (state, detail string, err error) {
	switch {
	case s.User == "":
		return api.DiskRevoked, "the TPM was cleared or replaced, or what keyprint knew of it is damaged", nil
	case s.Next != nil:
		return api.DiskStale, "a change was interrupted", nil
	}
	if held, err := d.TPM.Holds(ctx, s.Sealed.Secret.Place); !held {
		return api.DiskRevoked, "an enrolment was removed or replaced", err
	}
	r, err := d.begin(c, store.Owner{Name: s.User, UID: s.UID})
	if err != nil {
		return "", "", err
	}
	entries, err := r.unseal(ctx, everything)
	entries.Wipe()
	if err != nil {
		return "", "", err
	}
	rules, used, _ := r.allowedAmong(entries, s.action()) // if there are too few, the reseal says so
	switch boot := d.Machine.Boot(); {
	case !slices.Equal(s.Sealed.Enrolments, ids(used)) || !reflect.DeepEqual(s.Sealed.Rules, rules):
		return api.DiskStale, "the enrolments or the policy changed", nil
	case boot == nil:
		return api.DiskWaiting, "this boot ran without keyprint: boot again, and type the passphrase", nil
	case !s.Sealed.Secret.Fits(boot.PCRs):
		return api.DiskStale, "it is not sealed to this kernel, initramfs and firmware", nil
	case boot.Failed && s.Sealed.Boot != lockout.Now().Boot:
		return api.DiskStale, "attempts failed at boot", nil
	case rules.Readers() && !boot.Readers:
		return api.DiskWaiting, "this initramfs cannot use a fingerprint reader: rebuild it, boot again, and type the passphrase", nil
	}
	return api.DiskReady, "opens with " + strings.Join(s.Sealed.Enrolments, ", "), nil
}

// ForgetDisk revokes every token of a volume.
func (d *Daemon) ForgetDisk(ctx context.Context, c Caller, uuid string) error {
	return d.changeDisk(ctx, c, uuid, func(ctx context.Context, _ *diskState) error {
		if err := d.revokeDisk(ctx, uuid); err != nil {
			return err
		}
		return errors.Join(d.markReaders(uuid, false), d.dropAside(ctx, diskOwner, diskKind+"."+uuid))
	})
}

// markReaders tells the initramfs hooks, which cannot read a token, whether to add libfprint.
func (d *Daemon) markReaders(uuid string, needed bool) error {
	dir := filepath.Join(d.StateDir, layout.ReaderDisks)
	if !needed {
		return os.RemoveAll(filepath.Join(dir, uuid))
	}
	return errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, uuid), nil, 0o600))
}

func (d *Daemon) revokeDisk(ctx context.Context, uuid string) error {
	places := tpm.Places(uuid)
	return d.TPM.Revoke(ctx, places[:]...)
}

// withdrawFromDisks revokes each token that holds one of the user's enrolments,
// before change does away with those. It then calls for a reseal with what remains.
func (r *request) withdrawFromDisks(ctx context.Context, going []string, change func() error) error {
	concerned := false
	for _, uuid := range r.diskUUIDs() {
		s, err := r.disk(ctx, uuid)
		if err != nil {
			return err
		}
		s.wipe()
		// A state that was damaged no longer says whose enrolments its token holds.
		unknown := s.User == ""
		if !unknown && s.UID != r.owner.UID {
			continue
		}
		concerned = true
		if unknown && len(going) > 0 || s.Sealed.holdsAny(going) || s.Next.holdsAny(going) {
			if err := r.revokeDisk(ctx, uuid); err != nil {
				return fmt.Errorf("nothing was changed, because its way into a disk could not be revoked: %w", err)
			}
		}
	}
	err := change()
	if concerned {
		// keyprint-reseal.path watches this. Without it, the next boot reseals.
		_ = os.WriteFile(filepath.Join(r.StateDir, "disks-changed"), nil, 0o600)
	}
	return err
}

// Purge destroys every key that keyprint has in the TPM.
func (d *Daemon) Purge(ctx context.Context) error {
	if _, err := os.Stat(d.vault.Anchor); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return d.change(ctx, func(ctx context.Context) (err error) {
		for _, uuid := range d.diskUUIDs() {
			err = errors.Join(err, d.revokeDisk(ctx, uuid))
		}
		return errors.Join(err, d.vault.Destroy(ctx))
	})
}
