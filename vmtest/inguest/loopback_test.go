//go:build vm

package inguest

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"testing"
	"time"

	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2"
	"keyprint/vmtest/loopback"
)

func TestEveryFormat(t *testing.T) {
	ramps := image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			ramps.Set(x, y, color.RGBA{uint8(x * 255 / size.X), uint8(y * 255 / size.Y), uint8(255 - x*255/size.X), 255})
		}
	}
	for _, format := range loopback.Formats {
		t.Run(format.String(), func(t *testing.T) {
			play(t, format, encode(t, ramps, format))
			testenv.Equal(t, "infrared", allowed(t).Info().Infrared, format.IsGrey())
			frame := next(t, open(t))
			testenv.Equal(t, "size", frame.Image.Bounds().Size(), size)
			testenv.Equal(t, "has a time", frame.Time.IsZero(), false)
			for y := 0; y < size.Y; y += 7 {
				for x := 0; x < size.X; x += 7 {
					want := ramps.At(x, y)
					if format.IsGrey() {
						want = color.GrayModel.Convert(want)
					}
					near(t, frame.Image.At(x, y), want)
				}
			}
		})
	}
}

func TestUnsupportedFormat(t *testing.T) {
	play(t, 'R'|'G'<<8|'B'<<16|'3'<<24, make([]byte, 3*size.X*size.Y))
	testenv.Says(t, allowed(t).Probe(t.Context()), "unsupported pixel format [RGB3]", "YUYV")
}

func TestLoopbackIsRefusedByDefault(t *testing.T) {
	play(t, pixels.YUYV, flat(t, 100, pixels.YUYV))
	testenv.Says(t, only(t, v4l2.Options{}).Probe(t.Context()), "is virtual", "allow_virtual = true")
	testenv.Must(t, allowed(t).Probe(t.Context()))
}

func TestIdentityOutlastsTheDeviceNumber(t *testing.T) {
	for _, number := range []int{0, 7} {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			testenv.Must(t, plug(t, number, pixels.YUYV).Write(flat(t, 100, pixels.YUYV)))
			testenv.Equal(t, "ID", allowed(t).Info().ID, "virtual-loop-colour")
		})
	}
}

func TestNewestFrameThenStall(t *testing.T) {
	camera := plug(t, 0, pixels.YUYV)
	testenv.Must(t, camera.Write(flat(t, 50, pixels.YUYV)))
	stream := open(t)
	testenv.Equal(t, "first frame", level(next(t, stream)), 50)
	for _, backlog := range []uint8{2, 3, 9} {
		for i := range backlog {
			testenv.Must(t, camera.Write(flat(t, 100+10*i, pixels.YUYV)))
		}
		near(t, color.Gray{Y: level(next(t, stream))}, color.Gray{Y: 90 + 10*backlog})
	}

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	_, err := stream.Next(ctx)
	testenv.Is(t, err, context.Canceled)
	_, err = stream.Next(t.Context())
	testenv.Says(t, err, "stopped sending frames")
}

func TestAlternatingInfrared(t *testing.T) {
	play(t, pixels.Grey, flat(t, 60, pixels.Grey), flat(t, 150, pixels.Grey))
	stream := open(t)
	// The first frame was sent twice, which looks like a steady light.
	testenv.Eventually(t, "a lit frame came", func() bool { return level(next(t, stream)) == 150 })
	for range 20 {
		testenv.Equal(t, "level", level(next(t, stream)), 150)
	}
}

func TestBlackFrames(t *testing.T) {
	for format, mend := range map[pixels.Format]string{pixels.MJPEG: "turn on a light", pixels.Grey: "emitter"} {
		t.Run(format.String(), func(t *testing.T) {
			play(t, format, flat(t, 3, format))
			testenv.Says(t, allowed(t).Probe(t.Context()), "only black", mend)
		})
	}
}

func TestTruncatedMJPEG(t *testing.T) {
	whole := flat(t, 100, pixels.MJPEG)
	camera := plug(t, 0, pixels.MJPEG)
	testenv.Must(t, camera.Write(whole[:len(whole)/2]))
	stream := open(t)
	_, err := stream.Next(t.Context())
	testenv.Equal(t, "a bad frame", errors.Is(err, sensors.ErrBadFrame), true)
	testenv.Says(t, err, "cut short")
	testenv.Must(t, camera.Write(whole))
	testenv.Equal(t, "level", level(next(t, stream)), 100)
}
