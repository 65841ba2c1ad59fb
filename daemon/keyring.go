package daemon

import (
	"context"
	"errors"
	"slices"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/lockbox"
	"keyprint/internal/pipeline"
	"keyprint/internal/secret"
)

// A user's stored password is set aside as "keyring.on", or is marked by an
// empty "keyring.stale". The names show the state without the TPM.
const keyringKind = "keyring"

func keyringID(state string) string { return keyringKind + "." + state }

var errHomeLocked = errors.New("your home opens only with your password")

func (r *request) keyring() string {
	ids := r.asideIDs(r.owner)
	for _, state := range []string{api.KeyringStale, api.KeyringOn} {
		if slices.Contains(ids, keyringID(state)) {
			return state
		}
	}
	return api.KeyringOff
}

// KeyringState says whether a user's password is stored.
func (d *Daemon) KeyringState(c Caller, user string) (string, error) {
	r, _, err := d.entries(c, user)
	if err != nil {
		return "", err
	}
	return r.keyring(), nil
}

// StorePassword encrypts a user's password to their enrolments. Unless enable
// is set, it does so only if one is stored already, as after a change of password.
func (d *Daemon) StorePassword(ctx context.Context, c Caller, user string, password *secret.Bytes, enable bool) error {
	r, err := d.beginFor(c, user)
	if err != nil || !enable && r.keyring() == api.KeyringOff {
		return err
	}
	if err := r.requireSafeKeeping(); err != nil {
		return err
	}
	// An empty password opens nothing, whatever would accept it.
	if len(password.Expose()) == 0 {
		return api.WrongPassword.Errorf("this needs the password of %s", r.owner.Name)
	}
	if err := r.requirePassword(ctx, password); err != nil {
		return err
	}
	return r.change(ctx, func(ctx context.Context) error { return r.storePassword(ctx, password) })
}

// ForgetPassword destroys a stored password.
func (d *Daemon) ForgetPassword(ctx context.Context, c Caller, user string) error {
	r, _, err := d.entries(c, user)
	if err != nil {
		return err
	}
	return r.change(ctx, func(ctx context.Context) error {
		return r.dropAside(ctx, r.owner, keyringID(api.KeyringOn), keyringID(api.KeyringStale))
	})
}

// requireSafeKeeping refuses an unencrypted disk: whoever holds that can unseal
// the records, and then needs only a sample to get the password.
func (r *request) requireSafeKeeping() error {
	if len(r.Machine.Encryption()) == 0 {
		return errors.New("a password is stored only on an encrypted volume, and " + r.StateDir + " is not on one")
	}
	return r.requireTPM()
}

// refreshPassword stores a password that has been checked, if the user asked for that.
func (r *request) refreshPassword(ctx context.Context, password *secret.Bytes) error {
	if r.keyring() == api.KeyringOff || len(password.Expose()) == 0 {
		return nil
	}
	if err := r.requireSafeKeeping(); err != nil {
		return err
	}
	return r.storePassword(ctx, password)
}

func (r *request) storePassword(ctx context.Context, password *secret.Bytes) error {
	rules, _, err := r.allowed(config.Login)
	if err != nil {
		return err
	}
	// Only public keys that the TPM has vouched for may receive it.
	entries, err := r.unseal(ctx, everything)
	defer entries.Wipe()
	if err != nil {
		return err
	}
	if len(entries.Usable()) == 0 {
		return r.nothingUsable(entries)
	}
	box, err := lockbox.Seal(keyringKind, password, rules.Need, entries.Usable())
	if err != nil {
		return err
	}
	return r.setKeyring(ctx, api.KeyringOn, box)
}

func (r *request) setKeyring(ctx context.Context, state string, box *lockbox.Box) error {
	var earlier []string
	if was := r.keyring(); was != api.KeyringOff {
		earlier = append(earlier, keyringID(was))
	}
	return r.putAside(ctx, r.owner, keyringKind, state, box, earlier...)
}

// Login is Verify for root's PAM hosts. After a match in a login service it
// also returns the user's stored password, if that is still right. The caller wipes it.
func (d *Daemon) Login(ctx context.Context, c Caller, req api.Request) (api.Verdict, *secret.Bytes, error) {
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return api.Verdict{}, nil, err
	}
	offered := c.UID == d.Root && r.config.Greets(req.Service) && r.keyring() == api.KeyringOn
	needed := req.HomeLocked
	req.HomeLocked = needed && !offered
	matches, err := r.attempt(ctx, req, r.config.Action(req.Service))
	defer matches.Wipe()
	if matches == nil || !offered {
		return verdict(matches), nil, err
	}
	password, err := r.openPassword(ctx, matches)
	if err != nil {
		d.Log.Warn("the stored password was not used", "USER", r.owner.Name, "CAUSE", err)
		if needed {
			return api.Verdict{}, nil, errHomeLocked
		}
	}
	return verdict(matches), password, nil
}

// openPassword never returns a stale password, which a keyring or a home would count as a wrong one.
func (r *request) openPassword(ctx context.Context, matches pipeline.Matches) (*secret.Bytes, error) {
	var box lockbox.Box
	var password *secret.Bytes
	err := r.getAside(ctx, r.owner, keyringID(api.KeyringOn), &box)
	if err == nil {
		password, err = box.Open(keyringKind, matches)
	}
	if err == nil {
		if err = r.requirePassword(ctx, password); err == nil {
			return password, nil
		}
		password.Wipe()
	}
	if errors.Is(err, api.WrongPassword) || errors.Is(err, lockbox.ErrShut) || errors.Is(err, errNothingAside) {
		err = errors.Join(err, r.change(ctx, func(ctx context.Context) error { return r.setKeyring(ctx, api.KeyringStale, nil) }))
	}
	return nil, err
}
