// Package fprint puts a daemon on the bus as net.reactivated.Fprint, in
// fprintd's place. It keeps each connection's claims and tells that connection
// alone what the reader decided. It serves only fingers, never sees a key, and
// leaves the rules to the daemon. docs/fprintd.md describes it.
package fprint

import (
	"context"
	"errors"
	"sync"

	"github.com/godbus/dbus/v5"

	"keyprint/daemon"
	"keyprint/daemon/logind"
	"keyprint/dbus/peer"
	"keyprint/dbus/polkit"
	"keyprint/sensors"
)

// The names on the bus.
const (
	Name    = "net.reactivated.Fprint"
	Manager = Name + ".Manager"
	Device  = Name + ".Device"

	rootPath    dbus.ObjectPath = "/net/reactivated/Fprint"
	ManagerPath                 = rootPath + "/Manager"
	devicesPath                 = rootPath + "/Device"
)

// An Authority decides for the administrator, and asks for passwords. polkit.Client is one.
type Authority interface {
	MayVerify(ctx context.Context, c polkit.Caller) error
	AskPassword(ctx context.Context, c polkit.Caller, uid uint32) error
}

type service struct {
	conn      *dbus.Conn
	daemon    *daemon.Daemon
	authority Authority
	life      context.Context
	running   sync.WaitGroup

	mu sync.Mutex
	// readers holds all that were ever seen, so that each keeps its number.
	readers []sensors.Info
	claims  map[claimKey]*claim
	// awake is closed unless the machine is going to sleep.
	awake chan struct{}
}

// Start answers calls until stop, which ends those in progress and waits for
// them. If fprintd itself has the name, it passes to keyprint when that exits.
// A failure is only logged, since keyprint's own interface must go on.
func Start(ctx context.Context, conn *dbus.Conn, d *daemon.Daemon, authority Authority) (stop func()) {
	life, end := context.WithCancel(ctx)
	s := &service{conn: conn, daemon: d, authority: authority, life: life, claims: map[claimKey]*claim{}, awake: make(chan struct{})}
	close(s.awake)
	signals := make(chan *dbus.Signal, 64)
	conn.Signal(signals)
	s.running.Go(func() { s.listen(signals) })
	stop = func() {
		s.locked(end)
		conn.RemoveSignal(signals)
		s.running.Wait()
	}
	err := errors.Join(peer.WatchDepartures(conn), logind.Client{Conn: conn}.WatchSleep(), s.export())
	if err == nil {
		_, err = conn.RequestName(Name, 0)
	}
	if err != nil {
		d.Log.Error("cannot answer in fprintd's place", "CAUSE", err)
	}
	return stop
}

func (s *service) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *service) listen(signals <-chan *dbus.Signal) {
	for {
		select {
		case <-s.life.Done():
			return
		case signal, open := <-signals:
			if !open {
				return
			}
			if name, left := peer.Departure(signal); left {
				s.forget(name)
			} else if sleeping, ok := (logind.Client{Conn: s.conn}).Sleep(s.life, signal); ok {
				s.sleep(sleeping)
			}
		}
	}
}

var errSleep = errors.New("the machine is going to sleep")

// sleep ends what is in progress. What starts before the machine has woken waits for that.
func (s *service) sleep(sleeping bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch asleep := !closed(s.awake); {
	case sleeping && !asleep:
		s.awake = make(chan struct{})
		for _, c := range s.claims {
			if c.job != nil {
				c.job.cancel(errSleep)
			}
		}
	case asleep && !sleeping:
		close(s.awake)
	}
}

func (s *service) waitUntilAwake(ctx context.Context) {
	var awake chan struct{}
	s.locked(func() { awake = s.awake })
	select {
	case <-awake:
	case <-ctx.Done():
	}
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
