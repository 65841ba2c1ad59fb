package fprint_test

import (
	"errors"
	"image"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"keyprint/dbus/fprint"
	"keyprint/dbus/polkit"
	"keyprint/internal/api"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	mock "keyprint/internal/testenv/polkit"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

const (
	device0 = "/net/reactivated/Fprint/Device/0"
	index   = "right-index-finger"
	// The synthetic fingers that tests show.
	own, other, stranger = 1, 2, 3
)

type machine struct {
	*rig.Rig
	t      *testing.T
	polkit *mock.Authority
}

// start returns a machine that answers for fprintd under the shipped bus policy, once prepare has had its say.
func start(t *testing.T, prepare ...func(machine)) machine {
	t.Parallel()
	m := machine{Rig: rig.New(t), t: t}
	for _, f := range prepare {
		f(m)
	}
	testenv.Write(t, m.Dir.In("bus.d", "others.conf"), `<busconfig><policy context="default">
		<allow own="org.freedesktop.login1"/><allow own="`+polkit.Name+`"/><allow send_destination="`+polkit.Name+`"/></policy></busconfig>`)
	m.Serve()
	var err error
	m.polkit, err = mock.Start(m.Connect())
	testenv.Must(t, err)
	conn := m.Connect()
	t.Cleanup(fprint.Start(t.Context(), conn, m.Daemon, polkit.Client{Conn: conn}))
	return m
}

// asUser makes the test an ordinary user.
func asUser(m machine) { m.Root = 4242 }

// withFinger enrols as "keyprint enroll finger" does, which names it "1".
func withFinger(m machine) { m.enrol("", "", own) }

func (m machine) enrol(user, name string, identity uint64) {
	m.t.Helper()
	m.Finger.Feed(prints(identity, 5)...)
	_, err := m.Enrol(m.t.Context(), rig.Root(), api.EnrolRequest{User: user, Trait: "finger", Name: name}, rig.Secret(m.t, rig.Password))
	testenv.Must(m.t, err)
	m.Finger.Hold()
}

func prints(identity uint64, n int) (images []image.Image) {
	for i := range n {
		images = append(images, synth.Finger(identity, uint64(i+1)))
	}
	return images
}

// touch shows a print that was enrolled, since these tests are not of accuracy.
func (m machine) touch(identity uint64) {
	m.Finger.Show(sensors.Frame{Image: synth.Finger(identity, 1)})
}

func (m machine) awaitReader(running bool) {
	m.t.Helper()
	testenv.Eventually(m.t, "the reader started or stopped", func() bool { return m.Finger.Running() == running })
}

// A client is one connection, which listens to every signal that it can.
type client struct {
	*dbus.Conn
	t       *testing.T
	signals chan *dbus.Signal
}

func (m machine) client() client {
	c := client{m.Connect(), m.t, make(chan *dbus.Signal, 256)}
	c.Signal(c.signals)
	testenv.Must(m.t, c.AddMatchSignal(dbus.WithMatchSender(fprint.Name)))
	return c
}

func (m machine) claim(user string) client {
	m.t.Helper()
	c := m.client()
	c.call("", "Claim", user)
	return c
}

func (c client) device() dbus.BusObject { return c.Object(fprint.Name, device0) }

// call expects the error of that name, or none.
func (c client) call(failure, method string, args ...any) *dbus.Call {
	c.t.Helper()
	call := c.device().Call(fprint.Device+"."+method, 0, args...)
	c.ended(call, failure)
	return call
}

func (c client) ended(call *dbus.Call, failure string) {
	c.t.Helper()
	if e, _ := errors.AsType[dbus.Error](call.Err); strings.TrimPrefix(e.Name, fprint.ErrorPrefix) != failure || failure == "" && call.Err != nil {
		c.t.Fatalf("%s: got the error %q (%v), want %q", call.Method, e.Name, call.Err, failure)
	}
}

func (c client) list() string {
	c.t.Helper()
	var names []string
	testenv.Must(c.t, c.call("", "ListEnrolledFingers", "").Store(&names))
	return strings.Join(names, " ")
}

// statuses returns the results up to the one that is done.
func (c client) statuses() string {
	c.t.Helper()
	var results []string
	for {
		select {
		case signal := <-c.signals:
			var result string
			var done bool
			if strings.HasSuffix(signal.Name, "Status") && dbus.Store(signal.Body, &result, &done) == nil {
				if results = append(results, result); done {
					return strings.Join(results, " ")
				}
			}
		case <-time.After(time.Minute):
			c.t.Fatalf("no last status came after %q", results)
		}
	}
}

func (c client) hears(want string) {
	c.t.Helper()
	testenv.Equal(c.t, "statuses", c.statuses(), want)
}

// heardNothing makes a call first, since the bus keeps one sender's messages in order.
func (c client) heardNothing() {
	c.t.Helper()
	_, err := c.device().GetProperty(fprint.Device + ".name")
	testenv.Must(c.t, err)
	for len(c.signals) > 0 {
		if signal := <-c.signals; strings.HasPrefix(string(signal.Path), "/net") {
			c.t.Fatalf("another connection heard %s%v", signal.Name, signal.Body)
		}
	}
}

// verify shows one finger to a verification of its own.
func (m machine) verify(c client, finger string, identity uint64, want string) {
	m.t.Helper()
	c.call("", "VerifyStart", finger)
	m.touch(identity)
	c.hears(want)
	c.call("", "VerifyStop")
}

func (m machine) failures(want string) {
	m.t.Helper()
	checks, err := m.Check(m.t.Context(), rig.Root(), "")
	testenv.Must(m.t, err)
	testenv.Equal(m.t, "failures", checks[len(checks)-1].Detail, want+" since the last match")
}
