package v4l2

import (
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"

	"keyprint/internal/printable"
	"keyprint/sensors/pixels"
)

// A fault is a cause and its mend, worded to follow a camera's name.
type fault string

func (f fault) Error() string { return string(f) }

const (
	errVirtual   fault = "is virtual, so a program could feed it anything: to use it, set allow_virtual = true under [sensors] in the configuration"
	errIPU       fault = "is an Intel IPU camera, which gives no plain V4L2 frames: use a USB camera"
	errRaw       fault = "gives no plain V4L2 frames: use a USB camera"
	errNoFormat  fault = "offers no pixel format: start the program that feeds it"
	errLid       fault = "is built in and the lid is shut: open the lid"
	errBusy      fault = "is busy: close the program that is using it"
	errBandwidth fault = "has too little USB bandwidth: stop other cameras, or use another port"
	errDenied    fault = "may not be opened: check the permissions of /dev/video*"
	errUnplugged fault = "was unplugged or switched off: connect it again"
	errAsleep    fault = "did not start, and may still be waking: try again in a moment"
	errSlept     fault = "was interrupted while the computer slept: try again"
	errStalled   fault = "has stopped sending frames: try again, or reconnect it"
	errShuttered fault = "is shuttered: open its privacy shutter or switch"
	errBlack     fault = "shows only black: uncover it, or turn on a light"
	errUnlit     fault = "shows only black: uncover it, and check that its infrared emitter lights"
	errDamaged   fault = "sends only damaged frames: reconnect it, or use another port"
)

// refusal says why a node that captures is of no use, or returns nil.
func (o offer) refusal() error {
	switch {
	case o.raw:
		return errRaw
	case len(o.formats) == 0:
		return errNoFormat
	case o.best.format == 0:
		return unsupported(o.formats...)
	}
	return nil
}

func unsupported(formats ...pixels.Format) error {
	return fault(printable.String(fmt.Sprintf("has an unsupported pixel format %v: use a camera with one of %v", formats, pixels.Formats)))
}

// explain names the camera, and puts the kernel's errors into words.
func (c *camera) explain(err error) error {
	switch {
	case errors.As(err, new(fault)):
	case !c.present(), errors.Is(err, unix.ENODEV), errors.Is(err, unix.ENXIO), errors.Is(err, fs.ErrNotExist):
		err = errUnplugged
	case errors.Is(err, unix.EBUSY):
		err = errBusy
	case errors.Is(err, unix.ENOSPC):
		err = errBandwidth
	case errors.Is(err, fs.ErrPermission):
		err = errDenied
	default:
		err = fmt.Errorf("failed (%w), and may still be waking: try again, or reconnect it", err)
	}
	return fmt.Errorf("the camera %q %w", c.info.Name, err)
}
