package daemon

import (
	"context"
	"errors"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"keyprint/internal/api"
	"keyprint/internal/secret"
	"keyprint/internal/store"
)

// maxLogin is LOGIN_NAME_MAX. Some name services copy a name to the stack.
const maxLogin = 256

// account returns the named user, or the caller if the name is empty. Only
// root may name another.
func (d *Daemon) account(c Caller, name string) (store.Owner, error) {
	var u *user.User
	var err error
	if len(name) > maxLogin {
		return store.Owner{}, api.NoSuchUser(name)
	}
	if name == "" {
		name = strconv.FormatUint(uint64(c.UID), 10)
		u, err = user.LookupId(name)
	} else {
		u, err = user.Lookup(name)
	}
	if err != nil {
		return store.Owner{}, api.NoSuchUser(name)
	}
	uid, err := strconv.ParseUint(u.Uid, 10, 32)
	if err != nil {
		return store.Owner{}, err
	}
	if c.UID != d.Root && c.UID != uint32(uid) {
		return store.Owner{}, api.Denied.Errorf("only root may act for another user")
	}
	return store.Owner{Name: u.Username, UID: uint32(uid)}, nil
}

// seatTTY matches what login services on a local seat give as PAM_TTY:
// nothing, a virtual console or a local X display.
var seatTTY = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^((/dev/)?tty\d+|:\d+(\.\d+)?)?$`) })

// requireLocal refuses unless the person who asks is at the machine.
// Otherwise someone far away could borrow whoever sits before the sensor.
func (r *request) requireLocal(ctx context.Context, pam api.Request) error {
	remote := api.Denied.Errorf("sensors do not serve remote sessions")
	// A tunnel makes any SSH client look like this machine.
	if pam.Service == "sshd" || !thisHost(pam.RemoteHost) {
		return remote
	}
	ctx, cancel := context.WithTimeout(ctx, logindTimeout)
	defer cancel()
	own, err := r.Sessions.OfProcess(ctx, r.caller.PID)
	switch {
	case err != nil:
		return err
	case own != nil && own.Remote:
		return remote
	case own != nil && !own.Seated:
		return api.Denied.Errorf("sensors serve only the session in the foreground of a local seat")
	case own != nil:
		return nil
	case r.caller.UID == r.Root && r.config.Greets(pam.Service) && seatTTY().MatchString(pam.TTY):
		return nil
	}

	// A process outside every session may have been started from any of the user's.
	sessions, err := r.Sessions.OfUser(ctx, r.owner.UID)
	if err != nil {
		return err
	}
	seated := false
	for _, s := range sessions {
		if s.Remote {
			return api.Denied.Errorf("%s is also logged in remotely, so this request may come from there", r.owner.Name)
		}
		seated = seated || s.Seated
	}
	if !seated {
		return api.Denied.Errorf("%s is not at a local seat", r.owner.Name)
	}
	return nil
}

// thisHost does not count loopback addresses, which mean a network service.
func thisHost(host string) bool {
	if host == "" || strings.EqualFold(host, "localhost") {
		return true
	}
	own, err := os.Hostname()
	return err == nil && strings.EqualFold(host, own)
}

// beginPasswordCheck refuses the user's biometrics until release, so that no PAM
// stack can pass the check with one. A check at a time also slows guessing.
func (r *request) beginPasswordCheck(ctx context.Context) (release func(), err error) {
	release, ok := r.checking.claim(ctx, r.owner.UID, 0)
	if !ok {
		return nil, api.Busy.Errorf("another password of %s is being checked", r.owner.Name)
	}
	return release, nil
}

// requirePassword checks the user's own password, whoever asks, and resets their failures.
func (r *request) requirePassword(ctx context.Context, password *secret.Bytes) error {
	release, err := r.beginPasswordCheck(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err := r.CheckPassword(r.owner.Name, password); err != nil {
		if errors.Is(err, api.WrongPassword) && len(password.Expose()) > 0 {
			r.Log.Warn("wrong password", "USER", r.owner.Name, "CALLER_UID", r.caller.UID)
		}
		return err
	}
	return r.failures.Reset(r.owner.UID)
}

// ResetFailures lifts a lockout, and replaces a stored password that is stale.
// With neither to do, it ignores the password.
func (d *Daemon) ResetFailures(ctx context.Context, c Caller, user string, password *secret.Bytes) error {
	r, err := d.beginFor(c, user)
	if err != nil {
		return err
	}
	stale := r.keyring() == api.KeyringStale
	if n, err := d.failures.Failures(r.owner.UID); n == 0 && err == nil && !stale {
		return nil
	}
	if err := r.requirePassword(ctx, password); err != nil || !stale {
		return err
	}
	return r.change(ctx, func(ctx context.Context) error { return r.refreshPassword(ctx, password) })
}
