package fprint_test

import (
	"context"
	"errors"
	"image"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
	"keyprint/sensors/fprint/virtual"
)

func open(t *testing.T, r *testenv.Reader) sensors.Stream {
	t.Helper()
	stream, err := r.Host.Pinned([]string{r.ID()}, true)[0].Open(t.Context())
	testenv.Must(t, err)
	t.Cleanup(func() { stream.Close() })
	return stream
}

func next(t *testing.T, r *testenv.Reader, stream sensors.Stream, touch virtual.Touch) (sensors.Frame, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	r.Queue(touch)
	r.Prompt()
	return stream.Next(ctx)
}

func expectImage(t *testing.T, r *testenv.Reader, stream sensors.Stream, img *image.Gray) *image.Gray {
	t.Helper()
	frame, err := next(t, r, stream, virtual.Press(img))
	testenv.Must(t, err)
	got := frame.Image.(*image.Gray)
	if got.Rect != img.Rect || !slices.Equal(got.Pix, img.Pix) || !frame.Time.IsZero() || frame.DPI != 0 {
		t.Fatalf("an image of %v came out changed: %v, at %v dpi", img.Rect, got.Rect, frame.DPI)
	}
	return got
}

func awaitRelease(t *testing.T, r *testenv.Reader) {
	t.Helper()
	testenv.Eventually(t, "the reader was closed", func() bool {
		conn, err := net.Dial("unix", r.Socket)
		return err != nil || conn.Close() != nil
	})
}

func TestListing(t *testing.T) {
	t.Parallel()
	for driver, want := range map[virtual.Driver]sensors.Info{
		virtual.Image:     {},
		virtual.Chip:      {OnChip: true, Stages: 5},
		virtual.PlainChip: {OnChip: true, Stages: 5, OnePrint: true},
	} {
		r := testenv.NewReader(t, driver)
		refused := r.Host.Pinned([]string{"usb:camera", r.ID(), r.ID()}, false)
		testenv.Equal(t, "pinned readers", len(refused), 1)
		testenv.Says(t, refused[0].Probe(t.Context()), "allow_virtual")
		testenv.Equal(t, "the child before it is needed", r.Host.PID(), 0)
		found, err := r.Host.List(t.Context(), false)
		testenv.Must(t, err)
		testenv.Equal(t, "readers that are not virtual", len(found), 0)

		found, err = r.Host.List(t.Context(), true)
		testenv.Must(t, err)
		got := found[0].Info()
		want.Kind, want.ID, want.Name, want.Swipe = sensors.Finger, r.ID(), got.Name, got.Swipe
		testenv.Equal(t, "the reader", got, want)
		testenv.Must(t, found[0].Probe(t.Context()))
		awaitRelease(t, r)
	}
}

// libfprint's own search for minutiae would refuse the blank image.
func TestImagesArriveUnchanged(t *testing.T) {
	t.Parallel()
	r := testenv.NewReader(t, virtual.Image)
	stream := open(t, r)
	expectImage(t, r, stream, image.NewGray(image.Rect(0, 0, 200, 200)))
	source := rand.NewChaCha8([32]byte{5})
	for random, i := rand.New(source), 0; i < 10; i++ {
		img := image.NewGray(image.Rect(0, 0, 1+random.IntN(700), 1+random.IntN(700)))
		_, _ = source.Read(img.Pix)
		expectImage(t, r, stream, img)
	}
	last := expectImage(t, r, stream, synth.Finger(1, 1))
	testenv.Must(t, stream.Close())
	testenv.Equal(t, "the brightest pixel after Close", slices.Max(last.Pix), 0)
	awaitRelease(t, r)
}

// Some distributions link libfprint so that its search cannot be replaced. A
// print must look the same either way, or an upgrade would lock its owner out.
func TestTheSlowWayGivesTheSameImage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const build = `cc -D_GNU_SOURCE -Wall -Wextra -Werror -shared -fPIC -o "$0/flags.so" testdata/flags.c -ldl &&
		cc -D_GNU_SOURCE -Dfp_image_detect_minutiae=unused -Dfp_image_detect_minutiae_finish=unused_too \
			-o "$0/slow" host/*.c $(pkg-config --cflags --libs libfprint-2) -ldl`
	if out, err := exec.Command("sh", "-c", build, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	capture := func(program string, flags int, img image.Image) (sensors.Frame, error) {
		r := testenv.NewReader(t, virtual.Image)
		r.Host = fprint.New(program, append(r.Env(), "LD_PRELOAD="+filepath.Join(dir, "flags.so"), "FLAGS="+strconv.Itoa(flags))...)
		return next(t, r, open(t, r), virtual.Press(img))
	}
	_, err := capture(filepath.Join(dir, "slow"), 0, image.NewGray(image.Rect(0, 0, 200, 200)))
	testenv.Says(t, err, "could not read that")
	finger := synth.Finger(1, 1)
	for _, flags := range []int{0, 1, 2, 4, 15} {
		slow, slowErr := capture(filepath.Join(dir, "slow"), flags, finger)
		fast, err := capture(testenv.ReaderProgram(t), flags, finger)
		testenv.Must(t, errors.Join(slowErr, err))
		testenv.Equal(t, "the resolutions", [2]float64{slow.DPI, fast.DPI}, [2]float64{508, 508})
		testenv.Equal(t, "the images are alike", reflect.DeepEqual(slow.Image, fast.Image), true)
		testenv.Equal(t, "the flags changed nothing", reflect.DeepEqual(fast.Image, finger), flags == 0)
	}
}

func TestPoorTouchesAskForAnother(t *testing.T) {
	t.Parallel()
	r := testenv.NewReader(t, virtual.Image)
	for code, want := range []string{"retry-touch", "swipe-too-short", "centre-finger", "remove-finger"} {
		stream := open(t, r)
		_, err := next(t, r, stream, r.Retry(code))
		retry, ok := errors.AsType[*sensors.Retry](err)
		if !ok || retry.Code != want {
			t.Fatalf("got %v, want %s", err, want)
		}
		expectImage(t, r, stream, synth.Finger(1, 1))
		testenv.Must(t, stream.Close())
	}
}

// After each of these the request ends with its cause, and the next one works.
func TestMishaps(t *testing.T) {
	t.Parallel()
	type machine struct {
		*testenv.Reader
		unplugged, slept atomic.Bool
	}
	signal := func(s syscall.Signal) func(*machine) virtual.Touch {
		return func(m *machine) virtual.Touch { _ = syscall.Kill(m.Host.PID(), s); return nil }
	}
	for _, c := range []struct {
		name, says string
		cause      func(*machine) virtual.Touch
	}{
		{"removed", "unplugged", func(m *machine) virtual.Touch { return m.Unplug() }},
		{"failed and gone", "unplugged", func(m *machine) virtual.Touch { m.unplugged.Store(true); return m.Fault(5) }},
		{"failed", "reader failed", func(m *machine) virtual.Touch { return m.Fault(5) }},
		{"held", "fprintd", func(m *machine) virtual.Touch { return m.Fault(4) }},
		{"suspend", "slept", func(m *machine) virtual.Touch { m.slept.Store(true); return nil }},
		{"crash", "crashed", signal(syscall.SIGSEGV)},
		{"stall", "deadline", signal(syscall.SIGSTOP)},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m := &machine{Reader: testenv.NewReader(t, virtual.Image)}
			m.Host.Pretend(
				func() string { return map[bool]string{false: "reader"}[m.unplugged.Load()] },
				func() time.Duration { return map[bool]time.Duration{true: time.Hour}[m.slept.Load()] })
			stream := open(t, m.Reader)
			patience := 30 * time.Second
			if touch := c.cause(m); touch != nil {
				m.Queue(touch)
				m.Prompt()
			} else if c.name == "stall" {
				patience = 50 * time.Millisecond
			}
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			_, err := stream.Next(ctx)
			testenv.Says(t, err, c.says)
			testenv.Must(t, stream.Close())
			expectImage(t, m.Reader, open(t, m.Reader), synth.Finger(1, 1))
		})
	}
}

func TestHotPlug(t *testing.T) {
	t.Parallel()
	r, world := testenv.NewReader(t, virtual.Image), "before"
	r.Host.Pretend(func() string { return world }, func() time.Duration { return 0 })
	list := func() int {
		_, err := r.Host.List(t.Context(), true)
		testenv.Must(t, err)
		return r.Host.PID()
	}
	first := list()
	testenv.Equal(t, "the child, with nothing plugged in since", list(), first)
	if world = "after"; list() == first {
		t.Fatal("libfprint did not look again")
	}
	testenv.Is(t, r.Host.Pinned([]string{"fprint:elan:0"}, false)[0].Probe(t.Context()), sensors.ErrGone)
}

func TestBrokenPrograms(t *testing.T) {
	t.Parallel()
	for script, says := range map[string]string{"": "install", "exit 127": "install", "echo 'not a packet, nor a header'": "crashed"} {
		program := filepath.Join(t.TempDir(), "reader")
		if script != "" {
			testenv.Write(t, program, "#!/bin/sh\n"+script)
		}
		_, err := fprint.New(program).List(t.Context(), true)
		testenv.Says(t, err, says)
	}
}

func TestLibusbsWords(t *testing.T) {
	testenv.Says(t, fprint.Explain("USB error on device 06cb:00bd : Resource busy [-6]"), "fprintd")
	testenv.Is(t, fprint.Explain("USB error on device 06cb:00bd : No such device (it may have been disconnected) [-4]"), sensors.ErrGone)
	if text := fprint.Explain("\x1b[2J").Error(); strings.Contains(text, "\x1b") {
		t.Fatalf("a driver's message reached the terminal raw: %q", text)
	}
}
