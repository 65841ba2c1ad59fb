//go:build vm

package inguest

import (
	"image"
	"image/color"
	"os"
	"strings"
	"testing"
	"time"

	"keyprint/internal/testenv"
	"keyprint/sensors/v4l2"
)

// plugVivid makes a webcam with the kernel's test driver, which unlike
// v4l2loopback queues buffers through videobuf2, as uvcvideo does. It has an
// output node and a metadata node too, which must not be listed.
func plugVivid(t *testing.T) {
	t.Helper()
	load(t, "vivid", "node_types=0x20101", "num_inputs=1", "input_types=0")
}

func TestVividIsRefusedByDefault(t *testing.T) {
	plugVivid(t)
	testenv.Says(t, only(t, v4l2.Options{}).Probe(t.Context()), "is virtual")
}

func TestModeAndColours(t *testing.T) {
	plugVivid(t)
	img := next(t, open(t)).Image
	// The driver offers 1280×720 at no more than 12.5 frames a second.
	testenv.Equal(t, "size", img.Bounds().Size(), image.Pt(640, 480))
	// It draws 75% colour bars.
	const on = 191
	for i, want := range [][3]uint8{{on, on, on}, {on, on, 0}, {0, on, on}, {0, on, 0}, {on, 0, on}, {on, 0, 0}, {0, 0, on}, {}} {
		near(t, img.At(80*i+40, 400), color.RGBA{want[0], want[1], want[2], 255})
	}
}

func TestFullQueueIsNotDelivered(t *testing.T) {
	plugVivid(t)
	stream := open(t)
	next(t, stream)
	time.Sleep(time.Second)
	late := time.Now()
	time.Sleep(time.Second)
	if taken := next(t, stream).Time; taken.Before(late) {
		t.Fatalf("got a frame from %v ago", time.Since(taken))
	}
}

func TestBusyUntilClosed(t *testing.T) {
	plugVivid(t)
	stream := open(t)
	testenv.Says(t, allowed(t).Probe(t.Context()), "is busy", "close the program")
	next(t, stream)
	testenv.Must(t, stream.Close())
	testenv.Must(t, allowed(t).Probe(t.Context()))
	testenv.Equal(t, "users of the module", string(testenv.Read(t, "/sys/module/vivid/refcnt")), "0\n")
	testenv.Equal(t, "still mapped", strings.Contains(string(testenv.Read(t, "/proc/self/maps")), "/dev/video"), false)
}

func TestUnplugged(t *testing.T) {
	plugVivid(t)
	camera, stream := allowed(t), open(t)
	next(t, stream)
	testenv.Must(t, os.WriteFile("/sys/bus/platform/drivers/vivid/unbind", []byte("vivid.0"), 0))
	_, err := stream.Next(t.Context())
	testenv.Says(t, err, "unplugged")
	testenv.Says(t, camera.Probe(t.Context()), "unplugged")
}
