// Package loopback writes pictures into a v4l2loopback device, as a camera
// would send them. It is for tests in the guest.
package loopback

import (
	"context"
	"fmt"
	"image"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2/videodev"
)

// Interval is the time between the frames of Play.
const Interval = time.Second / 30

// A Camera is the writing end of a device.
type Camera struct{ fd int }

// Open sets a device's format, which lasts until Close.
func Open(path string, format pixels.Format, size image.Point) (*Camera, error) {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := videodev.Format{Type: videodev.BufTypeVideoOutput, Pix: videodev.PixFormat{
		Width: uint32(size.X), Height: uint32(size.Y), PixelFormat: uint32(format), Field: videodev.FieldNone,
	}}
	err = videodev.SFmt.Do(videodev.FD(fd), &f)
	if got := pixels.Format(f.Pix.PixelFormat); err == nil && got != format {
		err = fmt.Errorf("the driver chose %v", got)
	}
	if err != nil {
		_ = unix.Close(fd) // the first error is the cause
		return nil, fmt.Errorf("%s does not take %v: %w", path, format, err)
	}
	return &Camera{fd}, nil
}

// Write sends one frame.
func (c *Camera) Write(frame []byte) error {
	_, err := unix.Write(c.fd, frame)
	return err
}

// Play sends frames round and round until ctx ends.
func (c *Camera) Play(ctx context.Context, frames ...[]byte) error {
	tick := time.NewTicker(Interval)
	defer tick.Stop()
	for i := 0; ; i++ {
		if err := c.Write(frames[i%len(frames)]); err != nil {
			return err
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// Close ends the feed.
func (c *Camera) Close() error { return unix.Close(c.fd) }
