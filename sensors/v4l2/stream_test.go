package v4l2

import (
	"context"
	"fmt"
	"image"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2/videodev"
)

func start(t *testing.T, camera sensors.Sensor) sensors.Stream {
	t.Helper()
	s, err := camera.Open(t.Context())
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, s.Close()) })
	return s
}

func nextLevel(t *testing.T, s sensors.Stream) uint8 {
	t.Helper()
	frame, err := s.Next(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "has a time", frame.Time.IsZero(), false)
	if grey, ok := frame.Image.(*image.Gray); ok {
		return grey.Pix[0]
	}
	return frame.Image.(*image.YCbCr).Y[0]
}

func shots(levels ...uint8) (all []shot) {
	for _, level := range levels {
		all = append(all, shot{level: level})
	}
	return all
}

func TestNewestWholeFrame(t *testing.T) {
	f := offering(pixels.YUYV)
	s := start(t, newBench(t).webcam(f))
	f.shoot(shots(50, 60, 70)...)
	testenv.Equal(t, "newest", nextLevel(t, s), 70)
	f.shoot(shot{level: 80}, shot{level: 90, flags: videodev.BufFlagError})
	testenv.Equal(t, "newest that is not flagged", nextLevel(t, s), 80)
	f.shoot(shots(50, 60, 70, 80, 90)...)
	f.upcoming = shots(100)
	testenv.Equal(t, "after the queue overflowed", nextLevel(t, s), 100)
	f.upcoming = shots(0, 2, 9, 40)
	testenv.Equal(t, "after auto-exposure's start", nextLevel(t, s), 40)

	f.upcoming = []shot{{level: 50, cut: true}, {level: 60}}
	_, err := s.Next(t.Context())
	testenv.Is(t, err, sensors.ErrBadFrame)
	testenv.Equal(t, "after a bad frame", nextLevel(t, s), 60)
}

func TestLimitedRangeByDefault(t *testing.T) {
	f := offering(pixels.YUYV)
	f.quantisation, f.upcoming = videodev.QuantizationDefault, shots(235)
	testenv.Equal(t, "white", nextLevel(t, start(t, newBench(t).webcam(f))), 255)
}

func TestInfrared(t *testing.T) {
	for name, c := range map[string]struct{ sent, want []uint8 }{
		"unlit first":      {[]uint8{40, 150, 41, 151, 42, 152}, []uint8{150, 151, 152}},
		"lit first":        {[]uint8{150, 0, 151, 0, 152}, []uint8{151, 152}},
		"a lit frame lost": {[]uint8{40, 150, 41, 42, 151}, []uint8{150, 151}},
		"steady":           {[]uint8{100, 104, 97, 101, 90}, []uint8{104, 97, 101, 90}},
	} {
		f := offering(pixels.Grey)
		f.upcoming = shots(c.sent...)
		s := start(t, newBench(t).webcam(f))
		for _, want := range c.want {
			testenv.Equal(t, name, nextLevel(t, s), want)
		}
		f.shoot(shots(140, 160, 30)...)
		testenv.Equal(t, name+", with a backlog", nextLevel(t, s), 160)
	}
}

func TestFaults(t *testing.T) {
	failing := func(request uintptr, err error) func(*bench, *fake) {
		return func(_ *bench, f *fake) { f.fail = map[uintptr]error{request: err} }
	}
	always := func(s shot) func(*bench, *fake) {
		return func(b *bench, f *fake) { f.upcoming, f.repeat, b.patience.useless = []shot{s}, true, time.Millisecond }
	}
	for i, c := range []struct {
		want    error
		arrange func(*bench, *fake)
	}{
		{errBusy, failing(uintptr(videodev.SFmt), unix.EBUSY)},
		{errBusy, failing(uintptr(videodev.ReqBufs), unix.EBUSY)},
		{errBandwidth, failing(uintptr(videodev.StreamOn), unix.ENOSPC)},
		{errUnplugged, failing(uintptr(videodev.DQBuf), unix.ENODEV)},
		{unix.EIO, failing(uintptr(videodev.SFmt), unix.EIO)},
		{errShuttered, func(_ *bench, f *fake) { f.privacy = 1 }},
		{errAsleep, func(b *bench, _ *fake) { b.patience.start = 10 * time.Millisecond }},
		{errBlack, always(shot{level: 5})},
		{errDamaged, always(shot{level: 99, flags: videodev.BufFlagError})},
		{errDamaged, always(shot{level: 99, cut: true})},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			b, f := newBench(t), offering(pixels.YUYV)
			camera := b.webcam(f)
			c.arrange(b, f)
			err := camera.Probe(t.Context())
			testenv.Is(t, err, c.want)
			testenv.Says(t, err, `the camera "Webcam"`)
			testenv.Eventually(t, "it was released", func() bool { return f.closed.Load() == 2 })
			testenv.Equal(t, "mappings", f.mapped, 0)
		})
	}
}

func TestFaultsInMidStream(t *testing.T) {
	for want, arrange := range map[error]func(*bench, *fake){
		errStalled: func(b *bench, _ *fake) { b.patience.frame = time.Millisecond },
		errSlept:   func(b *bench, f *fake) { f.shoot(shot{level: 99}); b.slept += time.Hour },
		errShuttered: func(b *bench, f *fake) {
			f.privacy, f.upcoming, f.repeat, b.patience.useless = 1, shots(0), true, time.Millisecond
		},
	} {
		b, f := newBench(t), offering(pixels.YUYV)
		f.upcoming = shots(99)
		s := start(t, b.webcam(f))
		nextLevel(t, s)
		arrange(b, f)
		for range 2 {
			_, err := s.Next(t.Context())
			testenv.Is(t, err, want)
			f.shoot(shot{level: 99})
		}
	}
}

func TestCallerLeaves(t *testing.T) {
	soon := func() context.Context {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		t.Cleanup(cancel)
		return ctx
	}
	_, err := start(t, newBench(t).webcam(offering(pixels.YUYV))).Next(soon())
	testenv.Is(t, err, context.DeadlineExceeded)

	f := offering(pixels.YUYV)
	camera := newBench(t).webcam(f)
	f.hang = make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { _, err := camera.Open(ctx); result <- err }()
	testenv.Eventually(t, "it was opened", func() bool { return f.opened.Load() == 2 })
	cancel()
	testenv.Is(t, <-result, context.Canceled)
	close(f.hang)
	testenv.Eventually(t, "it was released", func() bool { return f.closed.Load() == 2 })
}

func TestCloseErases(t *testing.T) {
	f := offering(pixels.YUYV)
	s := start(t, newBench(t).webcam(f))
	f.shoot(shots(50, 60, 70)...)
	frame, err := s.Next(t.Context())
	testenv.Must(t, err)
	testenv.Must(t, s.Close())
	testenv.Equal(t, "brightest byte left", slices.Max(slices.Concat(append(f.memory, frame.Image.(*image.YCbCr).Y)...)), 0)
	testenv.Equal(t, "streaming", f.streaming, false)
	testenv.Equal(t, "mappings", f.mapped, 0)
	testenv.Equal(t, "closes", f.closed.Load(), f.opened.Load())
}
