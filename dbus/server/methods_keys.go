package server

import (
	"bytes"
	"context"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/daemon"
	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/secret"
)

// reply copies a secret into memory that outlasts the method, and wipes it.
func reply(s *secret.Bytes) []byte {
	defer s.Wipe()
	return bytes.Clone(s.Expose())
}

type releasing func(context.Context, daemon.Caller, api.Request) (api.Verdict, *secret.Bytes, error)

func (m methods) attempt(from godbus.Sender, user string, options dbus.Options, f releasing) (bool, string, []byte, *godbus.Error) {
	var v api.Verdict
	var released *secret.Bytes
	failure := m.s.handle(from, func(ctx context.Context, c daemon.Caller) error {
		req, err := options.Request(user)
		if err == nil {
			v, released, err = f(ctx, c, req)
		}
		return err
	})
	return v.Matched, v.Enrolment, reply(released), failure
}

func (m methods) ReleaseKey(from godbus.Sender, user, purpose string, options dbus.Options) (bool, string, []byte, *godbus.Error) {
	return m.attempt(from, user, options, func(ctx context.Context, c daemon.Caller, req api.Request) (api.Verdict, *secret.Bytes, error) {
		return m.s.daemon.ReleaseKey(ctx, c, req, purpose)
	})
}

func (m methods) Login(from godbus.Sender, user string, options dbus.Options) (bool, string, []byte, *godbus.Error) {
	return m.attempt(from, user, options, m.s.daemon.Login)
}

func (m methods) KeyringState(from godbus.Sender, user string) (string, *godbus.Error) {
	return answer(m.s, from, func(_ context.Context, c daemon.Caller) (string, error) { return m.s.daemon.KeyringState(c, user) })
}

func (m methods) StorePassword(from godbus.Sender, user string, password []byte, enable bool) *godbus.Error {
	return m.withPassword(from, password, func(ctx context.Context, c daemon.Caller, password *secret.Bytes) error {
		return m.s.daemon.StorePassword(ctx, c, user, password, enable)
	})
}

func (m methods) ForgetPassword(from godbus.Sender, user string) *godbus.Error {
	return m.s.handle(from, func(ctx context.Context, c daemon.Caller) error { return m.s.daemon.ForgetPassword(ctx, c, user) })
}

func (m methods) ListDisks(from godbus.Sender) ([]api.Disk, *godbus.Error) {
	return answer(m.s, from, m.s.daemon.ListDisks)
}

func (m methods) SealDisk(from godbus.Sender, uuid, device, user string, pin []byte) ([]byte, []byte, *godbus.Error) {
	var token []byte
	var passphrase *secret.Bytes
	failure := m.withPassword(from, pin, func(ctx context.Context, c daemon.Caller, pin *secret.Bytes) (err error) {
		token, passphrase, err = m.s.daemon.SealDisk(ctx, c, api.DiskRequest{User: user, UUID: uuid, Device: device}, pin)
		return err
	})
	return token, reply(passphrase), failure
}

func (m methods) CommitDisk(from godbus.Sender, uuid string) *godbus.Error {
	return m.s.handle(from, func(ctx context.Context, c daemon.Caller) error { return m.s.daemon.CommitDisk(ctx, c, uuid) })
}

func (m methods) ForgetDisk(from godbus.Sender, uuid string) *godbus.Error {
	return m.s.handle(from, func(ctx context.Context, c daemon.Caller) error { return m.s.daemon.ForgetDisk(ctx, c, uuid) })
}

func (m methods) DiskPassphrases(from godbus.Sender, uuid string) ([][]byte, *godbus.Error) {
	return answer(m.s, from, func(ctx context.Context, c daemon.Caller) ([][]byte, error) {
		return m.s.daemon.DiskPassphrases(ctx, c, uuid)
	})
}

func (m methods) TestDisk(from godbus.Sender, uuid string, token []byte, options dbus.Options) (bool, []byte, *godbus.Error) {
	matched, _, passphrase, failure := m.attempt(from, "", options, func(ctx context.Context, c daemon.Caller, req api.Request) (v api.Verdict, p *secret.Bytes, err error) {
		v.Matched, p, err = m.s.daemon.TestDisk(ctx, c, uuid, token, req)
		return v, p, err
	})
	return matched, passphrase, failure
}
