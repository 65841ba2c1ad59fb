package load

import (
	"context"
	"os/user"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyprint/daemon"
	"keyprint/daemon/config"
	"keyprint/dbus/server"
	"keyprint/internal/api"
	"keyprint/internal/secret"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

// Every Linux has these accounts.
const hog, victim = "nobody", "daemon"

func caller(t *testing.T, name string) daemon.Caller {
	u, err := user.Lookup(name)
	testenv.Must(t, err)
	uid, err := strconv.ParseUint(u.Uid, 10, 32)
	testenv.Must(t, err)
	return rig.Caller(uint32(uid))
}

func twoUsers(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(hog, 1)
	r.EnrolPalm(victim, 2)
	r.Palm.Hold()
	return r
}

// pester repeats a request from that many goroutines until the test ends.
func pester(t *testing.T, n int, request func(context.Context, daemon.Caller)) {
	var all sync.WaitGroup
	c := caller(t, hog)
	for range n {
		all.Go(func() {
			for ; t.Context().Err() == nil; time.Sleep(time.Second / server.MaxRate) {
				request(t.Context(), c)
			}
		})
	}
	t.Cleanup(all.Wait)
}

// expectMatch makes one attempt for the victim, and leaves no frame behind for the hog.
func expectMatch(t *testing.T, r *rig.Rig, c daemon.Caller, service string) {
	t.Helper()
	c.Progress = func(p api.Progress) {
		if p.Code == api.Started {
			r.Palm.Show(sensors.Frame{Image: rig.Probe(2)})
		}
	}
	v, err := r.Verify(t.Context(), c, api.Request{User: victim, Service: service, Timeout: api.MaxTimeout})
	testenv.Must(t, err)
	testenv.Equal(t, service+" matched", v.Matched, true)
}

// stuckProbe is a sensor whose first frame never comes to a probe.
type stuckProbe struct {
	*rig.Sensor
	probing *atomic.Bool
}

func (s stuckProbe) Probe(ctx context.Context) error {
	s.probing.Store(true)
	<-ctx.Done()
	return ctx.Err()
}

func TestNoUserKeepsTheSensor(t *testing.T) {
	for name, request := range map[string]func(context.Context, *rig.Rig, daemon.Caller){
		"long attempts": func(ctx context.Context, r *rig.Rig, c daemon.Caller) {
			_, _ = r.Verify(ctx, c, api.Request{Service: "login", Timeout: api.MaxTimeout})
		},
		"short attempts": func(ctx context.Context, r *rig.Rig, c daemon.Caller) {
			_, _ = r.Verify(ctx, c, api.Request{Timeout: 3 * time.Second})
		},
		"sudo": func(ctx context.Context, r *rig.Rig, _ daemon.Caller) {
			_, _ = r.Verify(ctx, rig.Root(), api.Request{User: hog, Service: "sudo", Timeout: api.MaxTimeout})
		},
		"enrolments": func(ctx context.Context, r *rig.Rig, c daemon.Caller) {
			_, _ = r.Enrol(ctx, c, api.EnrolRequest{Trait: "palm", Sensor: "palm"}, nil)
		},
		"doctor": func(ctx context.Context, r *rig.Rig, c daemon.Caller) { _, _ = r.Check(ctx, c, "") },
	} {
		t.Run(name, func(t *testing.T) {
			r, probing := twoUsers(t), new(atomic.Bool)
			r.CheckPassword = func(string, *secret.Bytes) error { return nil }
			r.Sensors = func(config.Config) ([]sensors.Sensor, error) {
				return []sensors.Sensor{stuckProbe{r.Palm, probing}}, nil
			}
			pester(t, 4, func(ctx context.Context, c daemon.Caller) { request(ctx, r, c) })
			hogged := func() {
				testenv.Eventually(t, "the hog had the sensor", func() bool { return r.Palm.Running() || probing.Swap(false) })
			}
			hogged()
			expectMatch(t, r, rig.Root(), "login")
			hogged()
			expectMatch(t, r, caller(t, victim), "swaylock")
		})
	}
}

func TestALoginWaitsForNobodysTurn(t *testing.T) {
	r := twoUsers(t)
	ended := make(chan error, 1)
	go func() {
		_, err := r.Verify(t.Context(), caller(t, hog), api.Request{Timeout: 4 * time.Second}) // less than a turn
		ended <- err
	}()
	testenv.Eventually(t, "the hog had the sensor", r.Palm.Running)
	expectMatch(t, r, rig.Root(), "login")
	testenv.Is(t, <-ended, api.Busy)
}

func TestNoUserKeepsTheTPM(t *testing.T) {
	r := twoUsers(t)
	r.Sensors = func(config.Config) ([]sensors.Sensor, error) { return []sensors.Sensor{r.Palm}, nil }
	r.Chip.BeforeReply(func() { time.Sleep(20 * time.Millisecond) })
	var asked atomic.Int64
	pester(t, server.MaxCalls, func(ctx context.Context, c daemon.Caller) {
		asked.Add(1)
		_, _ = r.Check(ctx, c, "")
	})
	testenv.Eventually(t, "the hog's calls began", func() bool { return asked.Load() >= server.MaxCalls })
	// The victim's place in the queue shows in how many of the hog's commands come first.
	r.Chip.Traffic()
	_, err := r.Check(t.Context(), caller(t, victim), "")
	testenv.Must(t, err)
	if commands, _ := r.Chip.Traffic(); commands > 2*server.MaxCalls {
		t.Fatalf("%d TPM commands ran during two readings of the vault", commands)
	}
	expectMatch(t, r, rig.Root(), "login")
}

func TestAStuckPasswordCheckHoldsUpNobodyElse(t *testing.T) {
	r, checking := twoUsers(t), new(atomic.Bool)
	r.CheckPassword = func(user string, _ *secret.Bytes) error {
		if user == hog {
			checking.Store(true)
			<-t.Context().Done()
		}
		return t.Context().Err()
	}
	password := rig.Secret(t, rig.Password)
	pester(t, 4, func(ctx context.Context, c daemon.Caller) { _ = r.StorePassword(ctx, c, "", password, true) })
	pester(t, 4, func(ctx context.Context, c daemon.Caller) { _ = r.ForgetPassword(ctx, c, "") })
	testenv.Eventually(t, "the hog's password was being checked", checking.Load)
	expectMatch(t, r, rig.Root(), "login")
	testenv.Must(t, r.StorePassword(t.Context(), caller(t, victim), "", password, true))
	_, err := r.Remove(t.Context(), caller(t, victim), "", "all")
	testenv.Must(t, err)
}

func TestDoctorNamesACameraInTheWrongLetterCase(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Configure("sensors.iris = ['TEST:Camera']")
	checks, err := r.Check(t.Context(), rig.Root(), "")
	testenv.Must(t, err)
	want := api.Check{Name: "sensors", Detail: `letter case counts in a camera's ID: write "test:camera" for "TEST:Camera"`}
	testenv.Equal(t, "doctor says so", slices.Contains(checks, want), true)
}
