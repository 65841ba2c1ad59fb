package daemon_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"keyprint/daemon"
	"keyprint/daemon/logind"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/pam/password"
)

// Two accounts that every Linux has, and whose processes these stand for.
const user, other = "nobody", "bin"

var (
	asUser  = rig.Caller(65534)
	asOther = rig.Caller(2)
)

func TestOnlyRootNamesAnotherUserOrGetsAKey(t *testing.T) {
	t.Parallel()
	r, ctx := rig.New(t), t.Context()
	r.EnrolPalm(user, 1)
	opens, pw := r.Palm.Opens(), rig.Secret(t, rig.Password)
	r.Palm.Feed(rig.Probe(1))

	_, verify := r.Verify(ctx, asOther, api.Request{User: user})
	_, enrol := r.Enrol(ctx, asOther, api.EnrolRequest{User: user, Trait: "palm"}, pw)
	_, list := r.List(asOther, user)
	_, listUID := r.List(asOther, "65534")
	_, remove := r.Remove(ctx, asOther, user, "all")
	_, check := r.Check(ctx, asOther, user)
	_, _, ownKey := r.ReleaseKey(ctx, asUser, api.Request{User: user}, "backup")
	for _, err := range []error{verify, enrol, list, remove, check, ownKey, r.ResetFailures(ctx, asOther, user, pw)} {
		testenv.Is(t, err, api.Denied)
	}
	testenv.Is(t, listUID, api.UnknownUser)
	testenv.Equal(t, "sensor starts", r.Palm.Opens(), opens)

	verdict, err := r.Verify(ctx, asUser, api.Request{Timeout: api.MaxTimeout})
	testenv.Must(t, err)
	testenv.Equal(t, "the user's own attempt", verdict, api.Verdict{Matched: true, Enrolment: "palm.1"})
	_, err = r.TryPalm(other, 1)
	testenv.Is(t, err, api.NotEnrolled)
	_, err = r.TryPalm("no/such\nuser", 1)
	testenv.Is(t, err, api.UnknownUser)
}

func TestWhoMayStartASensor(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	seated, background, remote := logind.Session{Seated: true}, logind.Session{}, logind.Session{Remote: true}
	type sessions = []logind.Session
	for _, c := range []struct {
		name    string
		caller  daemon.Caller
		logind  rig.Sessions
		req     api.Request
		allowed bool
	}{
		{"a session at the seat", asUser, rig.Sessions{Own: &seated, All: sessions{seated, remote}}, api.Request{}, true},
		{"a remote session", asUser, rig.Sessions{Own: &remote, All: sessions{seated}}, api.Request{}, false},
		{"sudo in a remote session", rig.Root(), rig.Sessions{Own: &remote}, api.Request{Service: "sudo"}, false},
		{"login in a remote session", rig.Root(), rig.Sessions{Own: &remote}, api.Request{Service: "login"}, false},
		{"an inactive session", asUser, rig.Sessions{Own: &background, All: sessions{seated}}, api.Request{}, false},
		{"a foreign host", rig.Root(), rig.Sessions{Own: &seated}, api.Request{RemoteHost: "example.org"}, false},
		{"a loopback address", rig.Root(), rig.Sessions{Own: &seated}, api.Request{RemoteHost: "127.0.0.1"}, false},
		{"localhost", rig.Root(), rig.Sessions{Own: &seated}, api.Request{RemoteHost: "localhost"}, true},
		{"sshd through a tunnel", rig.Root(), rig.Sessions{All: sessions{seated}}, api.Request{Service: "sshd", RemoteHost: "localhost"}, false},
		{"login on a console", rig.Root(), rig.Sessions{}, api.Request{Service: "login", TTY: "/dev/tty2"}, true},
		{"a display manager", rig.Root(), rig.Sessions{All: sessions{remote}}, api.Request{Service: "sddm", TTY: ":0"}, true},
		{"login on a serial line", rig.Root(), rig.Sessions{}, api.Request{Service: "login", TTY: "ttyS0"}, false},
		{"login on a pty", rig.Root(), rig.Sessions{}, api.Request{Service: "login", TTY: "/dev/pts/3"}, false},
		{"a remote X display", rig.Root(), rig.Sessions{}, api.Request{Service: "lightdm", TTY: "host:0"}, false},
		{"a user posing as login", asUser, rig.Sessions{}, api.Request{Service: "login"}, false},
		{"a desktop terminal", rig.Root(), rig.Sessions{All: sessions{seated}}, api.Request{Service: "sudo"}, true},
		{"the same, also logged in remotely", rig.Root(), rig.Sessions{All: sessions{seated, remote}}, api.Request{Service: "sudo"}, false},
		{"the same, with another user at the seat", rig.Root(), rig.Sessions{All: sessions{background}}, api.Request{Service: "sudo"}, false},
		{"no logind", rig.Root(), rig.Sessions{Err: api.Denied}, api.Request{Service: "login"}, false},
	} {
		*r.Logind, c.req.User = c.logind, user
		opens := r.Palm.Opens()
		r.Palm.Feed()
		_, err := r.Verify(t.Context(), c.caller, c.req)
		if started := r.Palm.Opens() > opens; started != c.allowed || errors.Is(err, api.Denied) == c.allowed {
			t.Errorf("%s: started the sensor: %v; error: %v", c.name, started, err)
		}
	}

	*r.Logind = rig.Sessions{Own: &remote}
	opens := r.Palm.Opens()
	_, err := r.Enrol(t.Context(), asUser, api.EnrolRequest{Trait: "palm"}, rig.Secret(t, rig.Password))
	testenv.Is(t, err, api.Denied)
	_, err = r.Check(t.Context(), asUser, "")
	testenv.Must(t, err)
	testenv.Equal(t, "sensor starts for a remote enrolment and check", r.Palm.Opens(), opens)
}

func TestEnrollingNeedsThePasswordEvenFromRoot(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	enrol := func(text string) error {
		r.Palm.Feed(rig.Palms(1, 0, 3)...)
		_, err := r.Enrol(t.Context(), rig.Root(), api.EnrolRequest{User: user, Trait: "palm"}, rig.Secret(t, text))
		return err
	}
	for _, wrong := range []string{"", "wrong", rig.Password + "\x00tail"} {
		testenv.Is(t, enrol(wrong), api.WrongPassword)
	}
	// pam_permit stands for any module that passes on something else.
	r.Stack(password.Service, "auth sufficient pam_permit.so\n"+r.PasswordRule())
	testenv.Says(t, enrol("anything"), "does not ask for the password")
	r.Stack("other", r.PasswordRule())
	testenv.Must(t, os.Remove(filepath.Join(r.Dir.PAMDir(), password.Service)))
	testenv.Says(t, enrol(rig.Password), "cannot check passwords")
	testenv.Equal(t, "sensor starts", r.Palm.Opens(), 0)
}

func TestBiometricsAreRefusedWhileAPasswordIsChecked(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.Expect(user, 2, false)
	testenv.Write(t, r.Dir.In("check-password"), "#!/bin/sh\ncd "+string(r.Dir)+"\ntouch asked\nuntil [ -e answer ]; do sleep 0.01; done\n")
	done := make(chan error)
	go func() { done <- r.ResetFailures(t.Context(), asUser, "", rig.Secret(t, rig.Password)) }()
	testenv.Eventually(t, "the check began", func() bool { _, err := os.Stat(r.Dir.In("asked")); return err == nil })
	_, err := r.TryPalm(user, 1)
	testenv.Write(t, r.Dir.In("answer"), "")
	testenv.Is(t, err, api.Denied)
	testenv.Must(t, <-done)
	r.Expect(user, 1, true)
}
