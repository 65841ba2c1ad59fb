package server

import (
	"context"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/daemon"
	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/printable"
	"keyprint/internal/secret"
)

// methods is the interface. Each of its exported methods is on the bus.
type methods struct{ s *server }

func (m methods) Verify(from godbus.Sender, user string, options dbus.Options) (bool, string, *godbus.Error) {
	var v api.Verdict
	failure := m.s.handle(from, func(ctx context.Context, c daemon.Caller) error {
		req, err := options.Request(user)
		if err == nil {
			v, err = m.s.daemon.Verify(ctx, c, req)
		}
		return err
	})
	return v.Matched, v.Enrolment, failure
}

func (m methods) Enroll(from godbus.Sender, user, trait string, password []byte, options dbus.Options) (api.Enrolment, *godbus.Error) {
	var e api.Enrolment
	failure := m.withPassword(from, password, func(ctx context.Context, c daemon.Caller, password *secret.Bytes) error {
		req, err := options.EnrolRequest(user, trait)
		if err == nil {
			e, err = m.s.daemon.Enrol(ctx, c, req, password)
		}
		return err
	})
	return e, failure
}

func (m methods) ResetFailures(from godbus.Sender, user string, password []byte) *godbus.Error {
	return m.withPassword(from, password, func(ctx context.Context, c daemon.Caller, password *secret.Bytes) error {
		return m.s.daemon.ResetFailures(ctx, c, user, password)
	})
}

func (m methods) withPassword(from godbus.Sender, password []byte, f func(context.Context, daemon.Caller, *secret.Bytes) error) *godbus.Error {
	defer clear(password)
	return m.s.handle(from, func(ctx context.Context, c daemon.Caller) error {
		if len(password) > api.MaxPassword {
			return api.Invalid.Errorf("a password has at most %d bytes", api.MaxPassword)
		}
		locked := secret.Take(password)
		defer locked.Wipe()
		return f(ctx, c, locked)
	})
}

// answer is handle for a method with one result.
func answer[T any](s *server, from godbus.Sender, f func(context.Context, daemon.Caller) (T, error)) (result T, failure *godbus.Error) {
	failure = s.handle(from, func(ctx context.Context, c daemon.Caller) (err error) {
		result, err = f(ctx, c)
		return err
	})
	return result, failure
}

func (m methods) List(from godbus.Sender, user string) ([]api.Enrolment, *godbus.Error) {
	return answer(m.s, from, func(_ context.Context, c daemon.Caller) ([]api.Enrolment, error) { return m.s.daemon.List(c, user) })
}

func (m methods) Remove(from godbus.Sender, user, which string) ([]string, *godbus.Error) {
	return answer(m.s, from, func(ctx context.Context, c daemon.Caller) ([]string, error) {
		return m.s.daemon.Remove(ctx, c, user, which)
	})
}

func (m methods) Check(from godbus.Sender, user string) ([]api.Check, *godbus.Error) {
	checks, failure := answer(m.s, from, func(ctx context.Context, c daemon.Caller) ([]api.Check, error) { return m.s.daemon.Check(ctx, c, user) })
	for i := range checks {
		checks[i].Detail = printable.String(checks[i].Detail)
	}
	return checks, failure
}

func (m methods) Cancel(from godbus.Sender) *godbus.Error {
	m.s.cancel(from)
	return nil
}
