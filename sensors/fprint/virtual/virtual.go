// Package virtual plays the finger on libfprint's virtual readers, for the
// sandbox, the tests and the benchmark. keyprintd must never link it.
package virtual

import (
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"image/draw"
	"io"
	"net"
	"strings"
	"time"
)

// A Driver is one of libfprint's.
type Driver string

// The drivers.
const (
	Image Driver = "virtual_image"
	// Chip stores prints for as long as its process lives, and tells them apart.
	Chip Driver = "virtual_device_storage"
	// PlainChip stores nothing, and compares a touch with one print.
	PlainChip Driver = "virtual_device"
)

// A Reader listens on its socket while it is open.
type Reader struct {
	Driver Driver
	Socket string
}

// ID is its sensor's.
func (r Reader) ID() string { return "fprint:" + string(r.Driver) + ":0" }

// Env makes it the only reader that libfprint finds. Later releases renamed the list.
func (r Reader) Env() []string {
	driver := string(r.Driver)
	return []string{"FP_" + strings.ToUpper(driver) + "=" + r.Socket, "FP_DRIVERS_WHITELIST=" + driver, "FP_DRIVERS_ALLOWLIST=" + driver}
}

// A Touch is one message to a reader.
type Touch []byte

func numbers(a, b int) Touch {
	return binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, uint32(a)), uint32(b))
}

// Press shows an image to the Image driver.
func Press(img image.Image) Touch {
	grey := image.NewGray(image.Rectangle{Max: img.Bounds().Size()})
	draw.Draw(grey, grey.Rect, img, img.Bounds().Min, draw.Src)
	return append(numbers(grey.Rect.Dx(), grey.Rect.Dy()), grey.Pix...)
}

// Scan shows the finger of that name to a chip.
func Scan(finger string) Touch { return Touch("SCAN " + finger) }

// Retry makes the driver complain of a touch, with an FpDeviceRetry.
func (r Reader) Retry(code int) Touch { return r.either(numbers(-1, code), fmt.Sprint("RETRY ", code)) }

// Fault makes the driver fail, with an FpDeviceError.
func (r Reader) Fault(code int) Touch { return r.either(numbers(-2, code), fmt.Sprint("ERROR ", code)) }

// Unplug makes the reader vanish.
func (r Reader) Unplug() Touch { return r.either(numbers(-5, 0), "UNPLUG") }

func (r Reader) either(image Touch, chip string) Touch {
	if r.Driver == Image {
		return image
	}
	return Touch(chip)
}

// Send waits until the reader is open, and returns a chip's reply. The Image
// driver drops a touch that it has not read when the next is sent.
func (r Reader) Send(ctx context.Context, touch Touch) (string, error) {
	conn, err := net.Dial("unix", r.Socket)
	for ; err != nil; conn, err = net.Dial("unix", r.Socket) {
		select {
		case <-ctx.Done():
			return "", fmt.Errorf("the reader never opened: %w", err)
		case <-time.After(time.Millisecond):
		}
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := conn.Write(touch); err != nil || r.Driver == Image {
		return "", err
	}
	reply, err := io.ReadAll(conn)
	return string(reply), err
}
