package fprint_test

import (
	"context"
	"os"
	"sync/atomic"
	"testing"

	"keyprint/daemon"
	"keyprint/daemon/logind"
	"keyprint/dbus/fprint"
	"keyprint/dbus/polkit"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	mock "keyprint/internal/testenv/polkit"
	"keyprint/internal/testenv/rig"
)

// A seat is logind's answer, which a test may change while a request runs.
type seat struct {
	rig.Sessions
	now atomic.Pointer[logind.Session]
}

func (s *seat) OfProcess(context.Context, uint32) (*logind.Session, error) { return s.now.Load(), nil }

func (s *seat) take(m machine) {
	s.now.Store(&logind.Session{Seated: true})
	m.Sessions = s
}

func TestOnlyRootNamesAnotherUserToFprintd(t *testing.T) {
	m := start(t, func(m machine) { m.enrol("nobody", "", other) }, asUser)
	c := m.client()
	for _, method := range []string{"Claim", "ListEnrolledFingers", "DeleteEnrolledFingers"} {
		c.call("PermissionDenied", method, "nobody")
	}
	c.call("", "Claim", m.User)
	c.call("PermissionDenied", "DeleteEnrolledFingers", "nobody")
	c.call("NoEnrolledPrints", "VerifyStart", "any")
}

func TestRootVerifiesAnotherUserAndNeedsTheirPassword(t *testing.T) {
	m := start(t, withFinger, func(m machine) { m.enrol("nobody", "", other) })
	c := m.claim("nobody")
	m.verify(c, "any", own, "verify-no-match")
	m.verify(c, "any", other, "verify-match")
	var asked atomic.Value
	m.polkit.Answer(func(q mock.Question) polkit.Result {
		if q.Interactive {
			asked.Store(q.Subject.Details["uid"].Value())
		}
		return mock.Usual(q)
	})
	c.call("", "DeleteEnrolledFingers2")
	testenv.Equal(t, "whose password was asked for", asked.Load(), any(int32(65534)))
	testenv.Equal(t, "root's own fingers", c.list(), index)
}

func TestRemoteAndBackgroundSessionsStartNoReader(t *testing.T) {
	var s seat
	m := start(t, s.take, withFinger)
	c, opens := m.claim(""), m.Finger.Opens()
	for _, session := range []*logind.Session{{Remote: true}, {}, nil} {
		s.now.Store(session)
		c.call("PermissionDenied", "VerifyStart", "any")
		c.call("PermissionDenied", "EnrollStart", "left-thumb")
	}
	testenv.Equal(t, "sensor starts", m.Finger.Opens(), opens)

	// A touch after the seat has passed to someone else decides nothing, and the wait goes on afterwards.
	s.now.Store(&logind.Session{Seated: true})
	c.call("", "VerifyStart", "any")
	m.awaitReader(true)
	s.now.Store(&logind.Session{})
	m.touch(stranger)
	m.awaitReader(false)
	s.now.Store(&logind.Session{Seated: true})
	m.touch(own)
	c.hears("verify-match")
}

func TestFprintdsFailuresLockOut(t *testing.T) {
	m := start(t, withFinger)
	c := m.claim("")
	for range 5 {
		m.verify(c, "any", stranger, "verify-no-match")
	}
	c.call("PermissionDenied", "VerifyStart", "any")
	_, err := m.Verify(t.Context(), rig.Root(), api.Request{})
	testenv.Is(t, err, api.LockedOut)

	// A password that only polkit saw lifts nothing.
	c.call("", "EnrollStart", "left-thumb")
	c.call("", "EnrollStop")
	c.call("PermissionDenied", "VerifyStart", "any")
	testenv.Must(t, m.ResetFailures(t.Context(), rig.Root(), "", rig.Secret(t, rig.Password)))
	m.verify(c, "any", own, "verify-match")
}

func TestBiometricsAreRefusedWhilePolkitAsks(t *testing.T) {
	m := start(t, withFinger)
	m.EnrolPalm("", 1)
	m.EnrolPalm("nobody", 2)
	asking, answer := make(chan struct{}), make(chan bool)
	m.polkit.Answer(func(q mock.Question) polkit.Result {
		if q.Action != polkit.Password || !q.Interactive {
			return mock.Usual(q)
		}
		asking <- struct{}{}
		return polkit.Result{Authorised: <-answer}
	})
	settings, agent, opens := m.claim(""), m.claim(""), m.Finger.Opens()
	for _, method := range []string{"EnrollStart", "DeleteEnrolledFinger"} {
		call := settings.device().Go(fprint.Device+"."+method, 0, nil, index)
		<-asking
		agent.call("PermissionDenied", "VerifyStart", "any")
		_, err := m.TryPalm("", 1)
		testenv.Is(t, err, api.Denied)
		m.Expect("nobody", 2, true)
		answer <- false
		settings.ended(<-call.Done, "PermissionDenied")
	}
	testenv.Equal(t, "sensor starts", m.Finger.Opens(), opens)

	// The dialogue closes when its caller leaves.
	settings.device().Go(fprint.Device+".DeleteEnrolledFingers2", 0, nil)
	<-asking
	settings.Close()
	testenv.Eventually(t, "the question was withdrawn", func() bool { return m.polkit.Cancelled() == 1 })
	answer <- true
	testenv.Eventually(t, "a palm counted again", func() bool { matched, _ := m.TryPalm("", 1); return matched })
	m.verify(agent, "any", own, "verify-match")
}

func TestRootsCallerMayBeSudo(t *testing.T) {
	m := start(t, withFinger)
	me := uint32(os.Geteuid())
	for _, c := range []struct {
		config, service string
		root            uint32
		allowed         bool
	}{
		{`policy.finger.elevate = "no"`, "", me, false},
		{`policy.finger.elevate = "no"`, "gdm-fingerprint", me, true},
		{`policy.finger.elevate = "no"`, "", 4242, true},
		{`policy.finger.login = "no"`, "", me, false},
		{`policy.finger.login = "no"`, "", 4242, false},
		{`need.elevate = 2`, "", me, false},
		{`need.login = 2`, "", me, false},
		{``, "sshd", me, false},
	} {
		m.Configure(c.config)
		m.Root = c.root
		m.Finger.Feed()
		begun := false
		_, err := m.VerifyFinger(t.Context(), rig.Root(), daemon.FingerRequest{Reader: m.Finger.Info().ID, Service: c.service}, func() { begun = true })
		if begun != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAWaitingVerificationStarvesNobody(t *testing.T) {
	m := start(t, withFinger)
	locker, newer := m.claim(""), m.claim("")
	locker.call("", "VerifyStart", "any")
	m.awaitReader(true)

	pam := rig.Root()
	pam.Progress = func(api.Progress) { m.touch(own) }
	verdict, err := m.Verify(t.Context(), pam, api.Request{Service: "sudo", Timeout: api.MaxTimeout})
	testenv.Must(t, err)
	testenv.Equal(t, "keyprint's own attempt matched", verdict.Matched, true)

	m.awaitReader(true)
	opens := m.Finger.Opens()
	newer.call("", "VerifyStart", "any")
	testenv.Eventually(t, "the newer one got the reader", func() bool { return m.Finger.Opens() > opens })
	m.touch(stranger)
	newer.hears("verify-no-match")

	m.awaitReader(true)
	m.touch(own)
	locker.hears("verify-match")

	locker.call("", "VerifyStart", "any")
	m.awaitReader(true)
	locker.Close()
	m.awaitReader(false)
}

func TestAFingerRevokedDuringTheWaitOpensNothing(t *testing.T) {
	m := start(t, withFinger)
	c := m.claim("")
	c.call("", "VerifyStart", "any")
	m.awaitReader(true)
	_, err := m.Remove(t.Context(), rig.Root(), "", "finger")
	testenv.Must(t, err)
	m.touch(own)
	c.hears("verify-unknown-error")
}

func TestSuspendEndsAVerification(t *testing.T) {
	m := start(t, withFinger)
	login, c := m.Connect(), m.claim("")
	_, err := login.RequestName("org.freedesktop.login1", 0)
	testenv.Must(t, err)
	sleep := func(sleeping bool) {
		testenv.Must(t, login.Emit("/org/freedesktop/login1", "org.freedesktop.login1.Manager.PrepareForSleep", sleeping))
	}
	c.call("", "VerifyStart", "any")
	m.awaitReader(true)
	sleep(true)
	c.hears("verify-unknown-error")
	testenv.Equal(t, "the reader runs", m.Finger.Running(), false)
	c.call("", "VerifyStop")

	// A screen that locks on the way to sleep gets the reader after it.
	opens := m.Finger.Opens()
	m.touch(own)
	c.call("", "VerifyStart", "any")
	testenv.Equal(t, "fingers", c.list(), index)
	testenv.Equal(t, "sensor starts while asleep", m.Finger.Opens(), opens)
	sleep(false)
	c.hears("verify-match")
}

func TestAReaderThatVanishes(t *testing.T) {
	m := start(t, withFinger)
	c := m.claim("")
	c.call("", "VerifyStart", "any")
	m.awaitReader(true)
	m.Finger.Swap("test:another")
	m.Finger.End()
	c.hears("verify-disconnected")
	c.call("", "VerifyStop")
	c.call("", "Release")
}
