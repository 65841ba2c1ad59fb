package dbus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"keyprint/dbus/wire"
	"keyprint/internal/api"
	"keyprint/internal/secret"
)

const (
	// LoginPatience is how long the bus or the daemon may take to start, or to
	// answer a ping, at a login. It is all that a hung daemon costs.
	LoginPatience = 2 * time.Second
	// CommandPatience is the same for a command, which can outwait a busy boot.
	CommandPatience = 20 * time.Second

	pingInterval = 500 * time.Millisecond
	// overrun is how long after its own timeout an attempt's reply may come.
	overrun = 2 * time.Second
)

var errHung = errors.New("the keyprint daemon is not answering: run systemctl restart keyprintd")

// A Client makes one call at a time.
type Client struct {
	// Progress, if set, is called during a call and on its goroutine.
	Progress func(api.Progress)
	// Preview is too, for an enrolment that asks for it.
	Preview func(api.Preview)

	patience time.Duration
	end      context.CancelFunc
	conn     *dbus.Conn
	daemon   dbus.BusObject
	signals  chan *dbus.Signal
}

// Dial starts the daemon if need be, and refuses it unless that uid runs it.
// Calls then go to that very connection, whoever takes the name later.
func Dial(ctx context.Context, address string, owner uint32, patience time.Duration) (*Client, error) {
	c := &Client{patience: patience, signals: make(chan *dbus.Signal, 256)}
	// The handshake with the bus heeds no context, so a timer ends the connection.
	life, end := context.WithCancel(ctx)
	c.end = end
	timer := time.AfterFunc(patience, end)
	err := c.connect(life, address, owner)
	if !timer.Stop() {
		err = errHung
	}
	if err != nil {
		end()
		return nil, err
	}
	return c, nil
}

func (c *Client) connect(ctx context.Context, address string, owner uint32) (err error) {
	// Any user may send to this connection, and only the daemon is heard.
	var believed atomic.Value
	admit := func(_ *dbus.Conn, e wire.Envelope) bool { return !e.Unasked() || believed.Load() == string(e.Sender) }
	if c.conn, err = wire.Connect(address, admit, dbus.WithContext(ctx)); err != nil {
		return fmt.Errorf("cannot reach the bus: %w", err)
	}
	c.conn.Signal(c.signals)
	bus := func(method string, result any, args ...any) error {
		return c.conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus."+method, 0, args...).Store(result)
	}
	var unique string
	if err = bus("GetNameOwner", &unique, Name); err != nil {
		if err = bus("StartServiceByName", new(uint32), Name, uint32(0)); err == nil {
			err = bus("GetNameOwner", &unique, Name)
		}
	}
	var uid uint32
	if err == nil {
		err = bus("GetConnectionUnixUser", &uid, unique)
	}
	if err != nil {
		return fmt.Errorf("the keyprint daemon is not running and did not start: %w", err)
	}
	if uid != owner {
		return fmt.Errorf("%s is held by uid %d and not by uid %d, so it is not believed", Name, uid, owner)
	}
	believed.Store(unique)
	c.daemon = c.conn.Object(unique, Path)
	return nil
}

// Close disconnects, which cancels a call in progress.
func (c *Client) Close() error {
	defer c.end()
	return c.conn.Close()
}

// Verify runs one attempt. An error means that nothing was decided.
func (c *Client) Verify(ctx context.Context, r api.Request) (api.Verdict, error) {
	ctx, cancel := bound(ctx, r)
	defer cancel()
	var v api.Verdict
	err := c.call(ctx, "Verify", []any{r.User, pack(requestFields(&r))}, &v.Matched, &v.Enrolment)
	return v, err
}

// bound covers a daemon that answers pings while the attempt is stuck.
func bound(ctx context.Context, r api.Request) (context.Context, context.CancelFunc) {
	if r.Timeout == 0 {
		r.Timeout = api.DefaultTimeout
	}
	return context.WithTimeoutCause(ctx, r.Timeout+overrun, errHung)
}

// Enrol stores a new enrolment. The error is api.WrongPassword if it needs one.
func (c *Client) Enrol(ctx context.Context, r api.EnrolRequest, password *secret.Bytes) (api.Enrolment, error) {
	var e api.Enrolment
	err := c.call(ctx, "Enroll", []any{r.User, r.Trait, password.Expose(), pack(enrolFields(&r))}, &e)
	return e, err
}

// List describes a user's enrolments.
func (c *Client) List(ctx context.Context, user string) ([]api.Enrolment, error) {
	list := []api.Enrolment{}
	err := c.call(ctx, "List", []any{user}, &list)
	return list, err
}

// Remove revokes an enrolment by ID, a trait's, or "all", and returns their IDs.
func (c *Client) Remove(ctx context.Context, user, which string) ([]string, error) {
	var ids []string
	err := c.call(ctx, "Remove", []any{user, which}, &ids)
	return ids, err
}

// ResetFailures lifts a lockout. The error is api.WrongPassword if it needs one.
func (c *Client) ResetFailures(ctx context.Context, user string, password *secret.Bytes) error {
	return c.call(ctx, "ResetFailures", []any{user, password.Expose()})
}

// Check has the daemon try everything that an attempt depends on.
func (c *Client) Check(ctx context.Context, user string) ([]api.Check, error) {
	var checks []api.Check
	err := c.call(ctx, "Check", []any{user}, &checks)
	return checks, err
}

func (c *Client) call(ctx context.Context, method string, args []any, results ...any) error {
	call := c.daemon.Go(Name+"."+method, 0, nil, args...)
	tick := time.NewTicker(pingInterval)
	defer tick.Stop()
	pongs := make(chan *dbus.Call, c.patience/pingInterval)
	unanswered := 0 // ticks and not time, so that a stall of this process is not blamed on the daemon
	for signals := c.signals; ; {
		select {
		case s, open := <-signals:
			if !open {
				signals = nil
			}
			c.notify(s)
		case <-pongs:
			unanswered = 0
		case <-tick.C:
			if unanswered++; unanswered >= int(c.patience/pingInterval) {
				return errHung
			}
			c.daemon.Go("org.freedesktop.DBus.Peer.Ping", 0, pongs)
		case <-ctx.Done():
			c.daemon.Go(Name+".Cancel", dbus.FlagNoReplyExpected, nil)
			return context.Cause(ctx)
		case <-call.Done:
			for len(signals) > 0 {
				c.notify(<-signals)
			}
			return explain(call.Store(results...))
		}
	}
}

func (c *Client) notify(s *dbus.Signal) {
	if s == nil {
		return
	}
	var p api.Progress
	if s.Name == Name+".Progress" && c.Progress != nil && dbus.Store(s.Body, &p.Code, &p.Text, &p.Done, &p.Total) == nil {
		c.Progress(p)
	}
	var view api.Preview
	if s.Name == Name+".Preview" && c.Preview != nil && dbus.Store(s.Body, &view.Width, &view.Grey) == nil && view.Width > 0 {
		c.Preview(view)
	}
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[dbus.Error](err); ok {
		if kind, ours := strings.CutPrefix(e.Name, ErrorPrefix); ours {
			return &api.Error{Kind: api.Kind(kind), Text: e.Error()}
		}
	}
	return fmt.Errorf("the call to the keyprint daemon failed: %w", err)
}
