// Package logind asks systemd-logind who is at the machine. It reports, and
// leaves the rules to the daemon.
package logind

import (
	"context"
	"errors"
	"fmt"

	"github.com/godbus/dbus/v5"
)

const (
	name    = "org.freedesktop.login1"
	manager = dbus.ObjectPath("/org/freedesktop/login1")
)

// A Session is one login.
type Session struct {
	Remote bool
	// Seated means that the session has a local seat and is its foreground one, and that its user has not logged out.
	Seated bool
}

// A Client asks over one bus connection.
type Client struct{ Conn *dbus.Conn }

// OfProcess returns a process's session, or nil if it has none.
func (c Client) OfProcess(ctx context.Context, pid uint32) (*Session, error) {
	var path dbus.ObjectPath
	err := c.Conn.Object(name, manager).CallWithContext(ctx, name+".Manager.GetSessionByPID", 0, pid).Store(&path)
	if is(err, name+".NoSessionForPID") {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot ask logind: %w", err)
	}
	return c.session(ctx, path)
}

// OfUser returns a user's sessions.
func (c Client) OfUser(ctx context.Context, uid uint32) ([]Session, error) {
	var listed []struct {
		ID         string
		UID        uint32
		User, Seat string
		Path       dbus.ObjectPath
	}
	if err := c.Conn.Object(name, manager).CallWithContext(ctx, name+".Manager.ListSessions", 0).Store(&listed); err != nil {
		return nil, fmt.Errorf("cannot ask logind: %w", err)
	}
	var sessions []Session
	for _, l := range listed {
		if l.UID != uid {
			continue
		}
		s, err := c.session(ctx, l.Path)
		if is(err, "org.freedesktop.DBus.Error.UnknownObject") {
			continue // it has just ended
		}
		if err != nil {
			return nil, err
		}
		if s != nil {
			sessions = append(sessions, *s)
		}
	}
	return sessions, nil
}

func (c Client) session(ctx context.Context, path dbus.ObjectPath) (*Session, error) {
	var all map[string]dbus.Variant
	err := c.Conn.Object(name, path).CallWithContext(ctx, "org.freedesktop.DBus.Properties.GetAll", 0, name+".Session").Store(&all)
	if err != nil {
		return nil, fmt.Errorf("cannot ask logind: %w", err)
	}
	// Since systemd 256 a user's service manager, which holds desktop terminals,
	// is listed as a session. Nobody sits at it.
	if class := all["Class"].Value(); class == "manager" || class == "manager-early" {
		return nil, nil
	}
	var remote, active bool
	var seat struct {
		ID   string
		Path dbus.ObjectPath
	}
	if err := dbus.Store([]any{all["Remote"], all["Active"], all["Seat"]}, &remote, &active, &seat); err != nil {
		return nil, fmt.Errorf("cannot understand logind: %w", err)
	}
	// logind takes a client named "localhost" for a local one, and a tunnel gives any client that name.
	host, _ := all["RemoteHost"].Value().(string)
	remote = remote || all["Service"].Value() == "sshd" || host != "" && seat.ID == ""
	// What a user leaves running keeps their session active for as long as its console shows.
	return &Session{Remote: remote, Seated: active && seat.ID != "" && all["State"].Value() != "closing"}, nil
}

func is(err error, name string) bool {
	e, ok := errors.AsType[dbus.Error](err)
	return ok && e.Name == name
}
