package load

import (
	"errors"
	"fmt"
	"image"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/google/go-tpm/tpm2"
	"golang.org/x/sync/errgroup"

	"keyprint/daemon/config"
	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

// usage is what the process and the TPM hold.
type usage struct{ heapKB, lockedKB, residentKB, goroutines, descriptors, handles int }

func measure(t *testing.T, r *rig.Rig) (u usage) {
	r.Chip.Traffic() // the tap keeps what it sees
	runtime.GC()     // pools last for two collections
	debug.FreeOSMemory()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	open, err := os.ReadDir("/proc/self/fd")
	testenv.Must(t, err)
	u = usage{heapKB: int(m.HeapAlloc >> 10), goroutines: runtime.NumGoroutine(), descriptors: len(open)}
	for field, to := range map[string]*int{"VmLck": &u.lockedKB, "RssAnon": &u.residentKB} {
		*to, err = strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(testenv.Read(t, "/proc/self/status"))[1]))
		testenv.Must(t, err)
	}
	for _, kind := range []tpm2.TPMHT{tpm2.TPMHTTransient, tpm2.TPMHTHMACSession, tpm2.TPMHTPolicySession, tpm2.TPMHTPersistent, tpm2.TPMHTNVIndex} {
		u.handles += len(r.Chip.Handles(t, kind))
	}
	return u
}

// expectNoGrowth allows the heap what the runtime keeps for its threads and goroutines.
func expectNoGrowth(t *testing.T, r *rig.Rig, before usage) {
	t.Helper()
	var after usage
	defer func() { t.Logf("before %+v, after %+v", before, after) }()
	testenv.Eventually(t, "everything was given back", func() bool {
		after = measure(t, r)
		return after.goroutines <= before.goroutines && after.descriptors <= before.descriptors && after.handles <= before.handles &&
			after.lockedKB <= before.lockedKB && after.heapKB <= before.heapKB+1024
	})
}

// verify makes one attempt on a connection of its own, as a PAM host does. It
// shows the picture only once it hears that the sensor has started for it.
func verify(t *testing.T, r *rig.Rig, user string, sensor *rig.Sensor, picture image.Image, matches bool) (api.Verdict, error) {
	c, err := dbus.Dial(t.Context(), r.Dir.Bus(), uint32(os.Geteuid()), dbus.CommandPatience)
	if err != nil {
		return api.Verdict{}, err
	}
	defer c.Close()
	c.Progress = func(p api.Progress) {
		if p.Code == api.Started {
			sensor.Show(sensors.Frame{Image: picture})
			if !matches { // a match ends the stream, and would leave this to the next caller
				sensor.End()
			}
		}
	}
	return c.Verify(t.Context(), api.Request{User: user, Service: "sudo", Timeout: api.MaxTimeout})
}

func TestStressAttemptsInARow(t *testing.T) {
	r := rig.New(t)
	r.EnrolPalm("", 1)
	r.Palm.Hold()
	r.Serve()
	own, other, blank := rig.Probe(1), rig.Probe(2), image.NewGray(image.Rect(0, 0, 128, 128))
	attempts := func(n int) {
		for i := range n {
			picture := map[int]image.Image{3: other, 6: blank}[i%20]
			if picture == nil {
				picture = own
			}
			v, err := verify(t, r, "", r.Palm, picture, picture == own)
			if picture == blank {
				testenv.Is(t, err, api.NoSample)
			} else {
				testenv.Must(t, err)
			}
			testenv.Equal(t, fmt.Sprint("attempt ", i), v.Matched, picture == own)
			r.Chip.Traffic()
		}
	}
	attempts(8)
	before := measure(t, r)
	attempts(testenv.Times(20, 10_000))
	expectNoGrowth(t, r, before)
}

func TestStressCallersAtOnce(t *testing.T) {
	const palms = 3
	r := rig.New(t)
	users, devices := []string{r.User, "nobody"}, []*rig.Sensor{r.Palm, rig.NewSensor(sensors.Palm, "test:other")}
	r.Sensors = func(config.Config) ([]sensors.Sensor, error) { return []sensors.Sensor{devices[0], devices[1]}, nil }
	for i := range len(users) * palms {
		devices[i%2].Feed(rig.Palms(uint64(i+1), 0, 3)...)
		req := api.EnrolRequest{User: users[i%2], Trait: "palm", Sensor: devices[i%2].Info().ID, Name: strconv.Itoa(i)}
		_, err := r.Enrol(t.Context(), rig.Root(), req, rig.Secret(t, rig.Password))
		testenv.Must(t, err)
		devices[i%2].Hold()
	}
	r.Serve()
	var busy atomic.Int64
	crowd := func(callers int) {
		var all errgroup.Group
		for i := range callers {
			palm := i % (len(users) * palms)
			want := api.Verdict{Matched: true, Enrolment: fmt.Sprint("palm.", palm)}
			if i%25 == 1 { // the other user's palm, and too seldom for a lockout
				palm, want = palm^1, api.Verdict{}
			}
			picture := rig.Probe(uint64(palm + 1))
			all.Go(func() error {
				for {
					got, err := verify(t, r, users[i%2], devices[i%2], picture, want.Matched)
					if errors.Is(err, api.Busy) {
						busy.Add(1)
						continue
					}
					if err == nil && got != want {
						err = fmt.Errorf("caller %d got %+v, want %+v", i, got, want)
					}
					return err
				}
			})
		}
		testenv.Must(t, all.Wait())
	}
	crowd(2)
	before := measure(t, r)
	for range testenv.Times(1, 5) {
		crowd(testenv.Times(16, 100))
	}
	t.Log(busy.Load(), "calls were told that the sensor was busy, and asked again")
	expectNoGrowth(t, r, before)
}
