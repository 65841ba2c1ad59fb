// Package sensors says what a sensor does: it turns a device into frames.
// Each kind of device has a package below this one. A sensor is open only
// during an enrolment or an attempt, and never writes a frame anywhere.
package sensors

import (
	"context"
	"errors"
	"image"
	"time"
)

// A Kind is what a sensor is used for.
type Kind string

// A Camera is an ordinary webcam. The others are set aside for one trait.
const (
	Camera Kind = "camera"
	Palm   Kind = "palm"
	Finger Kind = "finger"
	Vein   Kind = "vein"
	Iris   Kind = "iris"
)

// Kinds lists every kind.
var Kinds = []Kind{Camera, Palm, Finger, Vein, Iris}

// Info describes a sensor.
type Info struct {
	Kind Kind
	// ID stays the same across boots and ports. Enrolments are pinned to it.
	ID string
	// Name is the device's own, for people.
	Name string
	// Infrared cameras give grey frames, for which there is no spoof check.
	Infrared bool
	// Cropped means that frames hold the trait alone, so no model need find it.
	Cropped bool
	// Swipe readers have the finger drawn across them.
	Swipe bool
	// OnChip readers open as a Chip, which takes Stages touches to enrol a
	// finger. OnePrint ones compare a touch only with the first print they are given.
	OnChip, OnePrint bool
	Stages           int
}

// A Sensor is one device.
type Sensor interface {
	Info() Info
	// Open starts the device. Its error names the cause and the mend.
	Open(ctx context.Context) (Stream, error)
	// Probe tries the device, and leaves it as it was.
	Probe(ctx context.Context) error
}

// ErrBadFrame marks a frame that arrived damaged. The next one may be whole.
var ErrBadFrame = errors.New("unreadable frame")

// A Stream delivers frames until it is closed.
type Stream interface {
	// Next waits for the newest frame, which is valid until the next call or
	// Close. It returns io.EOF when no more will come. After an error that
	// wraps ErrBadFrame, or a *Retry, the stream goes on; after any other it has ended.
	Next(ctx context.Context) (Frame, error)
	// Close stops the device and erases the frames that it held.
	Close() error
}

// A Frame is one picture.
type Frame struct {
	Image image.Image
	// Time is when a live sensor took it. It is zero for a frame from a file,
	// and for a touch, which needs no pacing.
	Time time.Time
	// DPI is a fingerprint reader's resolution, or zero if it is unknown.
	DPI float64
}

// Wipe erases the frame's pixels.
func (f Frame) Wipe() {
	switch img := f.Image.(type) {
	case *image.Gray:
		clear(img.Pix)
	case *image.Gray16:
		clear(img.Pix)
	case *image.RGBA:
		clear(img.Pix)
	case *image.NRGBA:
		clear(img.Pix)
	case *image.YCbCr:
		clear(img.Y)
		clear(img.Cb)
		clear(img.Cr)
	}
}
