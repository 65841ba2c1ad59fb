// Package polkit asks polkit what a caller may do, and has it ask for a
// password. It never takes a remembered or automatic grant for a password.
package polkit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/godbus/dbus/v5"

	"keyprint/internal/api"
)

// Where polkit is.
const (
	Name      = "org.freedesktop.PolicyKit1"
	Path      = "/org/freedesktop/PolicyKit1/Authority"
	Interface = Name + ".Authority"
)

// The actions. The first two are fprintd's, so that an administrator's rules for them still hold.
const (
	Verify = "net.reactivated.fprint.device.verify"
	Enrol  = "net.reactivated.fprint.device.enroll"
	// Password is auth_self. Enrol is auth_self_keep, and any program can obtain that with a biometric beforehand.
	Password = "org.keyprint.change-fingers"
)

// Interactive is the flag that lets polkit open a dialogue.
const Interactive uint32 = 1

// A Subject is who polkit is asked about.
type Subject struct {
	Kind    string
	Details map[string]dbus.Variant
}

// A Result is polkit's answer.
type Result struct {
	Authorised, Challenge bool
	Details               map[string]string
}

// A Caller is a connection, as the bus vouches for it.
type Caller struct {
	Name     dbus.Sender
	UID, PID uint32
}

// as returns the subject whose password is that of uid. polkit asks root for
// nothing, but lets root's daemon say whose a process is.
func (c Caller) as(uid uint32) Subject {
	if uid == c.UID {
		return Subject{"system-bus-name", map[string]dbus.Variant{"name": dbus.MakeVariant(string(c.Name))}}
	}
	return Subject{"unix-process", map[string]dbus.Variant{
		"pid": dbus.MakeVariant(c.PID), "start-time": dbus.MakeVariant(uint64(0)), "uid": dbus.MakeVariant(int32(uid)),
	}}
}

// A Client asks over one bus connection.
type Client struct{ Conn *dbus.Conn }

// MayVerify applies the administrator's rules. With no polkit there are none.
func (p Client) MayVerify(ctx context.Context, c Caller) error {
	if c.UID == 0 {
		return nil // as polkit would answer, and a login need not wait for it to start
	}
	result, err := p.check(ctx, c.as(c.UID), Verify, Interactive)
	switch {
	case errors.Is(err, errAbsent):
		return nil
	case err == nil && !result.Authorised:
		return refused(Verify)
	}
	return err
}

// AskPassword returns nil only if the user with that uid authenticated to the caller's agent during the call.
func (p Client) AskPassword(ctx context.Context, c Caller, uid uint32) error {
	subject := c.as(uid)
	result, err := p.check(ctx, subject, Enrol, 0)
	// Password stands in for the usual challenge, but not for one that a rule has made stricter.
	if err == nil && result.Challenge && !result.usual() {
		result, err = p.check(ctx, subject, Enrol, Interactive)
		result.Challenge = false
	}
	if err != nil {
		return err
	}
	if !result.Authorised && !result.Challenge {
		return refused(Enrol)
	}
	// A grant does not say whether anything was typed, so first learn what polkit means to ask.
	if result, err = p.check(ctx, subject, Password, 0); err != nil {
		return err
	}
	if !result.Authorised && !result.Challenge {
		return refused(Password)
	}
	if result.Authorised || !result.ownAndOnce() {
		return errNoPassword
	}
	result, err = p.check(ctx, subject, Password, Interactive)
	switch {
	case err != nil:
		return err
	case result.Challenge:
		return api.Denied.Errorf("this needs the user's password, and no polkit agent is there to ask: run pkttyagent, or use keyprint enroll or keyprint remove")
	case !result.Authorised:
		return api.WrongPassword.Errorf("the user's password was not given")
	case !result.ownAndOnce():
		return errNoPassword
	}
	return nil
}

func (r Result) kept() bool {
	return r.Details["polkit.retains_authorization_after_challenge"] != "" || r.Details["polkit.temporary_authorization_id"] != ""
}

// own is also true if polkit does not say whose password it wants, as 122 does not.
func (r Result) own() bool { return !strings.HasPrefix(r.Details["polkit.result"], "auth_admin") }

// usual is auth_self_keep.
func (r Result) usual() bool { return r.own() && r.kept() }

// ownAndOnce is false for a grant that is kept, or an administrator's password, whose biometrics are not refused.
func (r Result) ownAndOnce() bool { return r.own() && !r.kept() }

var (
	errAbsent     = api.Denied.Errorf("this needs polkit to ask for the password: install it, or use keyprint enroll or keyprint remove")
	errNoPassword = api.Denied.Errorf("polkit would not ask for the user's own password each time: make %s auth_self, or use keyprint enroll or keyprint remove", Password)
)

func refused(action string) error { return api.Denied.Errorf("polkit does not allow %s", action) }

func (p Client) check(ctx context.Context, subject Subject, action string, flags uint32) (result Result, err error) {
	authority, id := p.Conn.Object(Name, Path), rand.Text()
	err = authority.CallWithContext(ctx, Interface+".CheckAuthorization", 0, subject, action, map[string]string{}, flags, id).Store(&result)
	if ctx.Err() != nil {
		authority.Go(Interface+".CancelCheckAuthorization", dbus.FlagNoReplyExpected, nil, id) // closes the dialogue
		return Result{}, api.Denied.Errorf("polkit gave no answer on %s", action)
	}
	if e, ok := errors.AsType[dbus.Error](err); ok && e.Name == "org.freedesktop.DBus.Error.ServiceUnknown" {
		return Result{}, errAbsent
	}
	if err != nil {
		return Result{}, fmt.Errorf("cannot ask polkit: %w", err)
	}
	return result, nil
}
