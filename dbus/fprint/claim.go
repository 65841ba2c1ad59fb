package fprint

import (
	"context"
	"errors"

	"github.com/godbus/dbus/v5"

	"keyprint/daemon"
	"keyprint/daemon/logind"
	"keyprint/dbus/peer"
	"keyprint/dbus/polkit"
	"keyprint/internal/api"
	"keyprint/sensors"
)

type claimKey struct {
	sender dbus.Sender
	path   dbus.ObjectPath
}

func keyOf(call *dbus.Message) claimKey {
	sender, _ := call.Headers[dbus.FieldSender].Value().(string) // the bus sets it
	return claimKey{dbus.Sender(sender), pathOf(call)}
}

// A claim only says which user a connection means. It holds no reader, and
// shuts no other connection out.
type claim struct {
	*service
	claimKey
	caller daemon.Caller
	reader sensors.Info
	user   string
	// job is the latest, until it is stopped. The service's lock guards it.
	job *job
}

// newClaim checks that the caller may act for the user. It lists nothing.
func (s *service) newClaim(key claimKey, user string) (*claim, error) {
	reader, err := s.reader(key.path)
	if err != nil {
		return nil, err
	}
	c := &claim{service: s, claimKey: key, reader: reader, user: user}
	if c.caller.UID, c.caller.PID, err = c.peer().Identify(s.life); err != nil {
		return nil, err
	}
	c.caller.Progress = func(api.Progress) {} // a job has its own
	if _, err := c.labels(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *claim) peer() peer.Peer { return peer.Peer{Conn: c.conn, Name: c.sender} }

func (c *claim) request(enrolment string) daemon.FingerRequest {
	return daemon.FingerRequest{User: c.user, Reader: c.reader.ID, Name: enrolment, Service: logind.Service(c.caller.PID)}
}

func (c *claim) labels() (map[string]string, error) {
	names, err := c.daemon.Fingers(c.caller, daemon.FingerRequest{User: c.user, Reader: c.reader.ID})
	return label(names), err
}

func (c *claim) subject() polkit.Caller {
	return polkit.Caller{Name: c.sender, UID: c.caller.UID, PID: c.caller.PID}
}

func (c *claim) askPassword(ctx context.Context, uid uint32) error {
	return c.authority.AskPassword(ctx, c.subject(), uid)
}

// claim lists a new claim.
func (s *service) claim(key claimKey, user string) (*claim, error) {
	if key.path == standInPath {
		return nil, errNoDevice
	}
	c, err := s.newClaim(key, user)
	if err != nil {
		return nil, err
	}
	s.locked(func() {
		if s.claims[key] != nil {
			err = errClaimed
		} else {
			s.claims[key] = c
		}
	})
	if err != nil {
		return nil, err
	}
	// A caller that left before it was listed would never be forgotten.
	if _, _, err := c.peer().Identify(s.life); err != nil {
		s.forget(key.sender)
		return nil, err
	}
	return c, nil
}

func (s *service) claimed(key claimKey) (c *claim, err error) {
	s.locked(func() { c = s.claims[key] })
	if c == nil {
		return nil, errUnclaimed
	}
	return c, nil
}

// errStopped ends a job whose caller wants to hear no more of it.
var errStopped = errors.New("the request was stopped")

// drop unlists the claim and cancels its job, which it returns. The caller holds the lock.
func (c *claim) drop() *job {
	if c.claims[c.claimKey] == c {
		delete(c.claims, c.claimKey)
	}
	if c.job != nil {
		c.job.cancel(errStopped)
	}
	return c.job
}

// release returns once the reader is free.
func (c *claim) release() {
	var last *job
	if c.locked(func() { last = c.drop() }); last != nil {
		<-last.done
	}
}

// forget ends the claims of a connection that has left.
func (s *service) forget(sender dbus.Sender) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, c := range s.claims {
		if key.sender == sender {
			c.drop()
		}
	}
}
