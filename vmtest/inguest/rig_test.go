//go:build vm

// Package inguest tests sensors/v4l2 on a real kernel's drivers. It loads and
// unloads modules, so it runs only where vmtest puts it: in the guest.
package inguest

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"os"
	"os/exec"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2"
	"keyprint/vmtest/loopback"
)

func TestMain(m *testing.M) {
	if os.Getenv("KEYPRINT_IN_GUEST") == "" {
		fmt.Println("SKIPPED: these tests run in the guest of make test-vm")
		return
	}
	m.Run()
}

var size = image.Pt(640, 480)

func run(t *testing.T, name string, args ...string) {
	t.Helper()
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
}

// load loads a module for the test. Unloading fails if a node is still open or mapped.
func load(t *testing.T, module string, options ...string) {
	t.Helper()
	run(t, "modprobe", append([]string{module}, options...)...)
	run(t, "udevadm", "settle")
	t.Cleanup(func() {
		run(t, "udevadm", "settle")
		run(t, "rmmod", module)
	})
}

// plug makes a loopback camera that has been sent nothing.
func plug(t *testing.T, number int, format pixels.Format) *loopback.Camera {
	t.Helper()
	load(t, "v4l2loopback", fmt.Sprint("video_nr=", number), "card_label=Loop", "max_buffers=4")
	camera, err := loopback.Open(fmt.Sprint("/dev/video", number), format, size)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, camera.Close()) })
	return camera
}

// play makes a loopback camera that sends frames for the rest of the test.
func play(t *testing.T, format pixels.Format, frames ...[]byte) {
	t.Helper()
	camera := plug(t, 0, format)
	testenv.Must(t, camera.Write(frames[0]))
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- camera.Play(ctx, frames...) }()
	t.Cleanup(func() {
		stop()
		testenv.Must(t, <-done)
	})
}

func encode(t *testing.T, img image.Image, format pixels.Format) []byte {
	t.Helper()
	frame, err := loopback.Encode(img, format)
	testenv.Must(t, err)
	return frame
}

func flat(t *testing.T, level uint8, format pixels.Format) []byte {
	t.Helper()
	img := image.NewGray(image.Rectangle{Max: size})
	draw.Draw(img, img.Rect, image.NewUniform(color.Gray{Y: level}), image.Point{}, draw.Src)
	return encode(t, img, format)
}

func only(t *testing.T, o v4l2.Options) sensors.Sensor {
	t.Helper()
	list, err := v4l2.List(o)
	testenv.Must(t, err)
	testenv.Equal(t, "cameras", len(list), 1)
	return list[0]
}

func allowed(t *testing.T) sensors.Sensor {
	t.Helper()
	return only(t, v4l2.Options{AllowVirtual: true})
}

func open(t *testing.T) sensors.Stream {
	t.Helper()
	stream, err := allowed(t).Open(t.Context())
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, stream.Close()) })
	return stream
}

func next(t *testing.T, stream sensors.Stream) sensors.Frame {
	t.Helper()
	frame, err := stream.Next(t.Context())
	testenv.Must(t, err)
	return frame
}

func level(frame sensors.Frame) uint8 {
	return color.GrayModel.Convert(frame.Image.At(size.X/2, size.Y/2)).(color.Gray).Y
}

func near(t *testing.T, got, want color.Color) {
	t.Helper()
	a, b := color.RGBAModel.Convert(got).(color.RGBA), color.RGBAModel.Convert(want).(color.RGBA)
	for _, d := range []int{int(a.R) - int(b.R), int(a.G) - int(b.G), int(a.B) - int(b.B)} {
		if d < -5 || d > 5 {
			t.Fatalf("got the colour %v, want %v", a, b)
		}
	}
}
