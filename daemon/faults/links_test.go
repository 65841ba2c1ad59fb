package faults_test

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/daemon"
	"keyprint/daemon/config"
	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/layout"
	"keyprint/internal/sandbox"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

// A flaky sensor asks trouble before each call, and heeds no context meanwhile.
type flaky struct {
	sensors.Sensor
	trouble func(call string) error
}

func (f flaky) Open(ctx context.Context) (sensors.Stream, error) {
	if err := f.trouble("open"); err != nil {
		return nil, err
	}
	stream, err := f.Sensor.Open(ctx)
	return flakyStream{stream, f}, err
}

type flakyStream struct {
	sensors.Stream
	flaky flaky
}

func (s flakyStream) Next(ctx context.Context) (sensors.Frame, error) {
	if err := s.flaky.trouble("next"); err != nil {
		return sensors.Frame{}, err
	}
	return s.Stream.Next(ctx)
}

func (s flakyStream) Close() error {
	defer s.Stream.Close()
	return s.flaky.trouble("close")
}

// troubled returns a machine whose palm sensor does that in one of its calls, until mend.
func troubled(t *testing.T, in string, trouble func(mended <-chan struct{}) error) (r *rig.Rig, mend func()) {
	t.Parallel()
	r = rig.New(t)
	r.EnrolPalm(user, 1)
	mended := make(chan struct{})
	sensor := flaky{r.Palm, func(call string) error {
		select {
		case <-mended:
		default:
			if call == in {
				return trouble(mended)
			}
		}
		return nil
	}}
	rebuild(r, func(o *daemon.Options) {
		o.Sensors = func(config.Config) ([]sensors.Sensor, error) { return []sensors.Sensor{sensor}, nil }
	})
	mend = sync.OnceFunc(func() { close(mended) })
	t.Cleanup(mend)
	return r, mend
}

func TestASensorThatStallsEndsOnlyItsAttempt(t *testing.T) {
	for _, call := range []string{"open", "next", "close"} {
		t.Run(call, func(t *testing.T) {
			attempt, giveUp := context.WithCancel(t.Context())
			r, mend := troubled(t, call, func(mended <-chan struct{}) error {
				giveUp()
				select {
				case <-mended:
				case <-time.After(20 * time.Second):
					t.Error("the attempt waited for the sensor")
				}
				return syscall.EIO
			})
			r.Palm.Feed(rig.Probe(1))
			verdict, err := r.Verify(attempt, rig.Root(), api.Request{User: user, Timeout: api.MaxTimeout})
			if testenv.Equal(t, "matched", verdict.Matched, call == "close"); !verdict.Matched {
				testenv.Says(t, err, "test:palm has stopped answering")
			}
			_, err = r.Verify(t.Context(), rig.Root(), api.Request{User: user, Timeout: 3 * time.Second})
			testenv.Is(t, err, api.Busy)
			testenv.Equal(t, "failures", failures(r.Dir, userUID), 0)
			mend()
			testenv.Eventually(t, "the sensor stopped", func() bool { return !r.Palm.Running() })
			r.Expect(user, 2, false)
			r.Expect(user, 1, true)
		})
	}
}

func TestASensorThatVanishesCostsNoFailure(t *testing.T) {
	for _, call := range []string{"open", "next"} {
		t.Run(call, func(t *testing.T) {
			r, mend := troubled(t, call, func(<-chan struct{}) error { return syscall.ENODEV })
			testenv.Equal(t, "the login", serve(t, r)(1), byPassword)
			_, err := r.TryPalm(user, 1)
			testenv.Is(t, err, syscall.ENODEV)
			testenv.Is(t, enrolAnother(t, r, 1), syscall.ENODEV)
			testenv.Equal(t, "failures", failures(r.Dir, userUID), 0)
			mend()
			r.Expect(user, 1, true)
		})
	}
}

func TestKeyprintdLeavesWithItsBusAndServesTheNext(t *testing.T) {
	t.Parallel()
	s := layout.Sandbox(testenv.Dir(t))
	writeLoginStack(t, s)
	for _, stuck := range []bool{true, false} {
		bus, err := sandbox.StartBus(t.Context(), s)
		testenv.Must(t, err)
		t.Cleanup(bus.Stop)
		cmd := exec.CommandContext(t.Context(), testenv.Bin(t)+"/keyprintd", "--bus", s.Bus(), "--config", s.In("config"), "--state", s.In("state"))
		exited := make(chan error, 1)
		go func() { exited <- run(cmd) }()
		conn, err := godbus.Connect(s.Bus())
		testenv.Must(t, err)
		testenv.Eventually(t, "the daemon took its name", func() bool { return hasDaemon(conn) })

		call := func() *godbus.Call {
			return conn.Object(dbus.Name, dbus.Path).Go(dbus.Name+".List", 0, nil, "")
		}
		testenv.Must(t, (<-call().Done).Err)
		if stuck {
			// Reading a record from a silent pipe stands for a disk that hangs.
			path := recordPath(s, os.Geteuid(), "palm.1")
			testenv.Write(t, path+"~", "")
			testenv.Must(t, syscall.Mkfifo(path, 0o600))
			call()
			pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
			testenv.Must(t, err)
			t.Cleanup(func() { pipe.Close() })
			testenv.Must(t, os.Remove(path))
		}
		bus.Stop()
		testenv.Equal(t, "a login with no bus", logIn(t, s, user), byPassword)
		testenv.Eventually(t, "the daemon left", func() bool { return len(exited) > 0 })
		testenv.Says(t, <-exited, "the bus went away")
		testenv.Must(t, os.Remove(s.BusSocket()))
	}
}
