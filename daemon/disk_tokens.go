package daemon

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"keyprint/daemon/config"
	"keyprint/daemon/lockout"
	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/tpm"
)

// maxKept bounds the passphrases that interrupted reseals pile up.
const maxKept = 8

func everything(record.Meta) bool { return true }

func ids(metas []record.Meta) (ids []string) {
	for _, m := range metas {
		ids = append(ids, m.ID())
	}
	return ids
}

// SealDisk makes a token and the passphrase that it guards, which the caller
// wipes. The earlier token works until CommitDisk says that this one is stored.
func (d *Daemon) SealDisk(ctx context.Context, c Caller, req api.DiskRequest, pin *secret.Bytes) (token []byte, passphrase *secret.Bytes, err error) {
	if n := utf8.RuneCount(pin.Expose()); n > 0 && n < api.MinPIN {
		return nil, nil, api.Invalid.Errorf("a PIN has at least %d characters", api.MinPIN)
	}
	err = d.changeDisk(ctx, c, req.UUID, func(ctx context.Context, s *diskState) error {
		if req.Device == "" {
			if s.User == "" {
				return api.Invalid.Errorf("nothing is known of the volume %s: run keyprint luks add", req.UUID)
			}
			if req.User, req.Device = s.User, s.Device; len(pin.Expose()) == 0 {
				pin = secret.Take(bytes.Clone(s.PIN))
				defer pin.Wipe()
			}
			if cmp.Or(s.Next, s.Sealed).Secret.PIN && len(pin.Expose()) == 0 {
				return api.NeedsPIN.Errorf("this volume has a PIN")
			}
		}
		r, err := d.beginFor(c, req.User)
		if err != nil {
			return err
		}
		token, passphrase, err = r.sealDisk(ctx, req, s, pin)
		return err
	})
	return token, passphrase, err
}

// diskRules refuses whatever may open a disk only with a PIN, if there is none.
func (r *request) diskRules(entries store.Entries, hasPIN bool) (disk.Rules, []record.Meta, error) {
	rules, used, err := r.allowedAmong(entries, config.DiskWithPIN)
	if err != nil || hasPIN {
		return rules, used, err
	}
	if !r.Machine.Measured() {
		return rules, nil, api.NeedsPIN.Errorf("this boot chain does not measure the initramfs and the command line, so the disk needs a PIN")
	}
	if rules, used, err = r.allowedAmong(entries, config.Disk); err != nil {
		err = api.NeedsPIN.Errorf("what %s has enrolled opens a disk only with a PIN", r.owner.Name)
	}
	return rules, used, err
}

func (r *request) sealDisk(ctx context.Context, req api.DiskRequest, s *diskState, pin *secret.Bytes) ([]byte, *secret.Bytes, error) {
	if err := r.requireTPM(); err != nil {
		return nil, nil, err
	}
	// The rules come from the records that open, so that one which does not spares the others.
	entries, err := r.unseal(ctx, everything)
	defer entries.Wipe()
	if errors.Is(err, tpm.ErrEmpty) {
		_, _, unenrolled := r.allowed(config.DiskWithPIN)
		err = cmp.Or(unenrolled, err)
	}
	if err != nil {
		return nil, nil, err
	}
	rules, used, err := r.diskRules(entries, len(pin.Expose()) > 0)
	if err != nil {
		return nil, nil, err
	}
	records := slices.DeleteFunc(entries.Opened(), func(rec *record.Open) bool { return !slices.Contains(ids(used), rec.ID()) })

	plan := disk.Sealing{Rules: rules, Records: records, Place: tpm.Places(req.UUID)[0], PCRs: tpm.NoBoot(), PIN: pin}
	if s.Sealed != nil && s.Sealed.Secret.Place == plan.Place {
		plan.Place = tpm.Places(req.UUID)[1]
	}
	if boot := r.Machine.Boot(); boot != nil {
		plan.PCRs = boot.PCRs
	}
	// Revocation goes by the one user whom the state names, so another's token cannot stay.
	if s.Sealed != nil && s.UID != r.owner.UID {
		if err := r.TPM.Revoke(ctx, s.Sealed.Secret.Place); err != nil {
			return nil, nil, err
		}
	}
	token, passphrase, err := disk.Seal(ctx, r.TPM, plan)
	if err != nil {
		return nil, nil, err
	}

	s.Device, s.User, s.UID = req.Device, r.owner.Name, r.owner.UID
	s.Next = &sealing{token.Secret, ids(used), rules, lockout.Now().Boot}
	s.Next.Secret.Private = nil
	if slices.Contains(r.Machine.Encryption(), strings.ReplaceAll(req.UUID, "-", "")) {
		// The oldest is the committed one.
		if len(s.Passphrases) == maxKept {
			s.Passphrases = slices.Delete(s.Passphrases, 1, 2)
		}
		s.Passphrases, s.PIN = append(s.Passphrases, bytes.Clone(passphrase.Expose())), bytes.Clone(pin.Expose())
	}
	if err := r.putAside(ctx, diskOwner, diskKind, req.UUID, s); err != nil {
		passphrase.Wipe()
		return nil, nil, err
	}
	return token.Bytes(), passphrase, nil
}

// CommitDisk revokes the token that the latest SealDisk replaced.
func (d *Daemon) CommitDisk(ctx context.Context, c Caller, uuid string) error {
	return d.changeDisk(ctx, c, uuid, func(ctx context.Context, s *diskState) error {
		if s.Next == nil {
			return api.Invalid.Errorf("no token of %s is waiting", uuid)
		}
		for _, place := range tpm.Places(uuid) {
			if place == s.Next.Secret.Place {
				continue
			}
			if err := d.TPM.Revoke(ctx, place); err != nil {
				return err
			}
		}
		s.Sealed, s.Next = s.Next, nil
		s.Passphrases = s.Passphrases[max(len(s.Passphrases)-1, 0):]
		d.Log.Info("sealed a disk", "USER", s.User, "DISK", uuid, "CALLER_UID", c.UID)
		return errors.Join(d.putAside(ctx, diskOwner, diskKind, uuid, s), d.markReaders(uuid, s.Sealed.Rules.Readers()))
	})
}

// DiskPassphrases returns those that were kept for resealing, which the caller wipes.
func (d *Daemon) DiskPassphrases(ctx context.Context, c Caller, uuid string) (kept [][]byte, err error) {
	err = d.changeDisk(ctx, c, uuid, func(_ context.Context, s *diskState) error {
		kept, s.Passphrases = s.Passphrases, nil
		return nil
	})
	return kept, err
}

// TestDisk makes one attempt as a boot would, and returns the passphrase. Once
// the door is closed, or if there is a PIN, the TPM will not open the token:
// the attempt then uses the same helper data from the login records, and a
// match returns no passphrase.
func (d *Daemon) TestDisk(ctx context.Context, c Caller, uuid string, sealed []byte, req api.Request) (matched bool, passphrase *secret.Bytes, err error) {
	defer d.trim.hold()()
	var action config.Action
	token, err := disk.Parse(sealed)
	if err != nil {
		return false, nil, err
	}
	err = d.changeDisk(ctx, c, uuid, func(ctx context.Context, s *diskState) error {
		state, detail, err := d.judgeDisk(ctx, c, s)
		if err == nil && state == api.DiskRevoked {
			err = fmt.Errorf("%s: run keyprint luks add", detail)
		}
		if err == nil && (s.Sealed == nil || !bytes.Equal(s.Sealed.Secret.Public, token.Secret.Public)) {
			err = errors.New("the token in the header is not the current one: run keyprint luks reseal")
		}
		req.User, action = s.User, s.action()
		return err
	})
	if err != nil {
		return false, nil, err
	}
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return false, nil, err
	}
	if !token.NeedsPIN() {
		if passphrase, err = r.unlockDisk(ctx, token, req); !errors.Is(err, tpm.ErrOtherBoot) {
			return passphrase != nil, passphrase, err
		}
	}
	matches, err := r.attempt(ctx, req, action)
	defer matches.Wipe()
	// A reader may also know a gated finger, which is in no token without a PIN.
	gated := slices.ContainsFunc(matches, func(m pipeline.Match) bool { return m.Meta.Gated })
	return matches != nil && (token.NeedsPIN() || !gated), nil, err
}

func (r *request) unlockDisk(ctx context.Context, token *disk.Token, req api.Request) (*secret.Bytes, error) {
	if err := r.requireLocal(ctx, req); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, min(cmp.Or(req.Timeout, api.DefaultTimeout), api.MaxTimeout))
	defer cancel()
	opened, err := token.Open(ctx, r.TPM, nil)
	if err != nil {
		return nil, err
	}
	defer opened.Wipe()
	present, err := r.sensors()
	if err != nil {
		return nil, err
	}
	return opened.Unlock(ctx, r.Library, present, r.caller.Progress)
}
