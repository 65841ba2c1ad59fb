// Package server puts a daemon on the bus. It learns who calls from the bus
// itself, sends progress to that caller alone, and cancels a call when its
// caller leaves. It decides nothing.
package server

import (
	"context"
	"errors"
	"fmt"
	"sync"

	godbus "github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/introspect"

	"keyprint/daemon"
	"keyprint/dbus"
	"keyprint/dbus/peer"
	"keyprint/internal/api"
	"keyprint/internal/printable"
	"keyprint/internal/secret"
)

// MaxCalls is how many calls one user may have in progress. Each may be asking
// logind, and the bus lets the daemon wait for 128 answers in all. Root has no
// limit, since any user could use it up by running sudo.
const MaxCalls = 32

type call struct {
	sender godbus.Sender
	cancel context.CancelFunc
}

type server struct {
	conn   *godbus.Conn
	daemon *daemon.Daemon
	life   context.Context

	mu      sync.Mutex
	calls   map[*call]struct{}
	perUser map[uint32]int
	running sync.WaitGroup
}

// Serve answers calls until ctx ends or the bus goes, and then waits for those
// in progress, which it cancels.
func Serve(ctx context.Context, conn *godbus.Conn, d *daemon.Daemon) error {
	life, end := context.WithCancel(ctx)
	s := &server{conn: conn, daemon: d, life: life, calls: map[*call]struct{}{}, perUser: map[uint32]int{}}
	defer func() {
		s.mu.Lock()
		end()
		s.mu.Unlock()
		s.running.Wait()
	}()

	signals := make(chan *godbus.Signal, 64)
	conn.Signal(signals)
	defer conn.RemoveSignal(signals)
	err := errors.Join(
		peer.WatchDepartures(conn),
		conn.Export(methods{s}, dbus.Path, dbus.Name),
		conn.Export(introspect.Introspectable(dbus.Introspection), dbus.Path, introspect.IntrospectData.Name),
	)
	if err != nil {
		return err
	}
	reply, err := conn.RequestName(dbus.Name, godbus.NameFlagDoNotQueue)
	if err != nil {
		return fmt.Errorf("cannot take the name %s: %w", dbus.Name, err)
	}
	if reply != godbus.RequestNameReplyPrimaryOwner {
		return fmt.Errorf("another daemon has the name %s", dbus.Name)
	}

	for {
		select {
		case <-ctx.Done():
			return nil
		case signal, open := <-signals:
			if !open {
				return errors.New("the bus went away")
			}
			if name, left := peer.Departure(signal); left {
				s.cancel(name)
			}
		}
	}
}

func (s *server) cancel(sender godbus.Sender) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.calls {
		if c.sender == sender {
			c.cancel()
		}
	}
}

// handle runs f for a caller, and turns its error into the bus's.
func (s *server) handle(sender godbus.Sender, f func(context.Context, daemon.Caller) error) *godbus.Error {
	defer s.daemon.Tidy() // even a refused call may have brought a password
	var err error
	secret.Do(func() { err = s.run(sender, f) })
	if err == nil {
		return nil
	}
	kind := api.Failed
	if e, ok := errors.AsType[*api.Error](err); ok {
		kind = e.Kind
	}
	return godbus.NewError(dbus.ErrorPrefix+string(kind), []any{printable.String(err.Error())})
}

func (s *server) run(sender godbus.Sender, f func(context.Context, daemon.Caller) error) error {
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	// The call is listed before the bus is asked about its sender, so a
	// caller that leaves either fails that question or cancels the call.
	c := &call{sender, cancel}
	if !s.list(c) {
		return errors.New("the daemon is stopping")
	}
	defer s.unlist(c)
	caller, err := s.identify(ctx, sender)
	if err != nil {
		return err
	}
	defer s.count(caller.UID, -1)
	if s.count(caller.UID, 1) > MaxCalls && caller.UID != s.daemon.Root {
		return api.Busy.Errorf("a user may have %d calls in progress", MaxCalls)
	}
	if err = f(ctx, caller); err != nil && ctx.Err() != nil {
		return api.Cancelled.Errorf("the request was cancelled")
	}
	return err
}

func (s *server) list(c *call) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.running.Add(1)
	s.calls[c] = struct{}{}
	return true
}

func (s *server) unlist(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.calls, c)
	s.running.Done()
}

func (s *server) count(uid uint32, change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.perUser[uid] += change; s.perUser[uid] == 0 {
		delete(s.perUser, uid)
	}
	return s.perUser[uid]
}

func (s *server) identify(ctx context.Context, sender godbus.Sender) (daemon.Caller, error) {
	to := peer.Peer{Conn: s.conn, Name: sender}
	uid, pid, err := to.Identify(ctx)
	return daemon.Caller{
		UID: uid, PID: pid,
		Progress: func(p api.Progress) {
			to.Signal(dbus.Path, dbus.Name, "Progress", p.Code, printable.String(p.Text), p.Done, p.Total)
		},
		Preview: func(p api.Preview) { to.Signal(dbus.Path, dbus.Name, "Preview", p.Width, p.Grey) },
	}, err
}
