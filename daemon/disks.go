package daemon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyprint/daemon/config"
	"keyprint/daemon/lockout"
	"keyprint/internal/api"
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
	// Sealed is the secret of the token in the header, without its private part.
	// Next is that of one that may or may not be there yet.
	Sealed *tpm.BootSecret `cbor:"4,keyasint"`
	Next   *tpm.BootSecret `cbor:"5,keyasint"`
	// Enrolments are the IDs in Sealed, and NextEnrolments those in Next.
	Enrolments     []string `cbor:"6,keyasint"`
	NextEnrolments []string `cbor:"7,keyasint"`
	Boot           [36]byte `cbor:"8,keyasint"` // in which it was sealed
	// Passphrases and PIN let a reseal run by itself. They are kept only if
	// this state lies on that very volume, where they open nothing that is not open already.
	Passphrases [][]byte `cbor:"9,keyasint"`
	PIN         []byte   `cbor:"10,keyasint"`
}

func (s *diskState) wipe() {
	clear(s.PIN)
	for _, p := range s.Passphrases {
		clear(p)
	}
}

func (s *diskState) action() config.Action {
	if s.Sealed != nil && s.Sealed.PIN {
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
		return api.DiskRevoked, "the TPM was cleared or replaced", nil
	case s.Next != nil:
		return api.DiskStale, "a change was interrupted", nil
	}
	if held, err := d.TPM.Holds(ctx, s.Sealed.Place); !held {
		return api.DiskRevoked, "an enrolment was removed or replaced", err
	}
	r, err := d.begin(c, store.Owner{Name: s.User, UID: s.UID})
	if err != nil {
		return "", "", err
	}
	_, used, _ := r.allowed(s.action()) // if there are too few, the reseal says so
	switch boot := d.Machine.Boot(); {
	case !slices.Equal(s.Enrolments, ids(used)):
		return api.DiskStale, "the enrolments or the policy changed", nil
	case boot == nil:
		return api.DiskWaiting, "this boot ran without keyprint: boot again, and type the passphrase", nil
	case !s.Sealed.Fits(boot.PCRs):
		return api.DiskStale, "it is not sealed to this kernel, initramfs and firmware", nil
	case boot.Failed && s.Boot != lockout.Now().Boot:
		return api.DiskStale, "attempts failed at boot", nil
	}
	return api.DiskReady, "opens with " + strings.Join(s.Enrolments, ", "), nil
}

// ForgetDisk revokes every token of a volume.
func (d *Daemon) ForgetDisk(ctx context.Context, c Caller, uuid string) error {
	return d.changeDisk(ctx, c, uuid, func(ctx context.Context, _ *diskState) error {
		if err := d.revokeDisk(ctx, uuid); err != nil {
			return err
		}
		return d.dropAside(ctx, diskOwner, diskKind+"."+uuid)
	})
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
		if s.User == "" || s.UID != r.owner.UID {
			continue
		}
		concerned = true
		if slices.ContainsFunc(slices.Concat(s.Enrolments, s.NextEnrolments), func(id string) bool { return slices.Contains(going, id) }) {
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
