// Package pixels turns a camera's bytes into an *image.YCbCr in full range, or
// an *image.Gray. It trusts neither the bytes nor the sizes that come with
// them, and does no I/O.
package pixels

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"keyprint/sensors"
)

// MaxPixels is the largest picture that is decoded: a 4K frame, twice over.
const MaxPixels = 4096 * 4096

// A Format is a V4L2 four-character code.
type Format uint32

// The formats that a Decoder reads. The deep greys are little-endian 16-bit words.
const (
	YUYV   Format = 'Y' | 'U'<<8 | 'Y'<<16 | 'V'<<24
	NV12   Format = 'N' | 'V'<<8 | '1'<<16 | '2'<<24
	MJPEG  Format = 'M' | 'J'<<8 | 'P'<<16 | 'G'<<24
	JPEG   Format = 'J' | 'P'<<8 | 'E'<<16 | 'G'<<24
	Grey   Format = 'G' | 'R'<<8 | 'E'<<16 | 'Y'<<24
	Grey10 Format = 'Y' | '1'<<8 | '0'<<16 | ' '<<24
	Grey12 Format = 'Y' | '1'<<8 | '2'<<16 | ' '<<24
	Grey16 Format = 'Y' | '1'<<8 | '6'<<16 | ' '<<24
)

// Formats lists them, colour before grey and then the cheapest to decode first.
var Formats = []Format{YUYV, NV12, MJPEG, JPEG, Grey, Grey10, Grey12, Grey16}

func (f Format) String() string {
	return strings.TrimSpace(string([]rune{rune(f & 127), rune(f >> 8 & 127), rune(f >> 16 & 127), rune(f >> 24 & 127)}))
}

// Supported reports whether a Decoder reads f.
func (f Format) Supported() bool { return slices.Contains(Formats, f) }

// IsGrey reports whether f is a supported format with no colour.
func (f Format) IsGrey() bool { return f == Grey || f == Grey10 || f == Grey12 || f == Grey16 }

// A Layout says how a frame's bytes lie. A JPEG frame needs only its Format.
type Layout struct {
	Format        Format
	Width, Height int
	// Stride is the bytes from one row to the next, or 0 if rows have no padding.
	Stride int
	// FullRange means that YUYV and NV12 use 0 to 255, and not 16 to 235.
	FullRange bool
}

// A Decoder decodes the frames of one stream. Its zero value is ready for use.
type Decoder struct {
	planes []byte // the latest picture
	input  []byte // the latest JPEG frame, tidied
	shift  int    // low bits dropped from a deep grey
}

// Decode returns a picture that is valid until the next call or Wipe, and that
// shares nothing with data. A large JPEG frame comes back reduced: see
// MinSide. Every error wraps sensors.ErrBadFrame.
func (d *Decoder) Decode(l Layout, data []byte) (image.Image, error) {
	if !l.Format.Supported() {
		return nil, bad("the pixel format %q is not supported", l.Format)
	}
	if l.Format == MJPEG || l.Format == JPEG {
		return d.jpeg(data)
	}
	return d.raw(l, data)
}

// Step returns how many of the camera's levels make one grey level of the
// latest picture. It can grow during a stream of Grey16.
func (d *Decoder) Step() int { return 1 << d.shift }

// Wipe erases the latest picture and the bytes that it came from.
func (d *Decoder) Wipe() {
	clear(d.planes[:cap(d.planes)])
	clear(d.input[:cap(d.input)])
}

// resize makes *buffer n bytes long, erasing any memory that it lets go.
func resize(buffer *[]byte, n int) []byte {
	if cap(*buffer) < n {
		clear((*buffer)[:cap(*buffer)])
		*buffer = make([]byte, n)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}

func (d *Decoder) grey(width, height int) *image.Gray {
	return &image.Gray{Pix: resize(&d.planes, width*height), Stride: width, Rect: image.Rect(0, 0, width, height)}
}

// A sampling is how many pixels, across and down, share a colour.
type sampling struct{ x, y int }

var ratios = map[sampling]image.YCbCrSubsampleRatio{
	{1, 1}: image.YCbCrSubsampleRatio444,
	{2, 1}: image.YCbCrSubsampleRatio422,
	{2, 2}: image.YCbCrSubsampleRatio420,
	{1, 2}: image.YCbCrSubsampleRatio440,
	{4, 1}: image.YCbCrSubsampleRatio411,
}

// colour pads the luma plane to whole groups of pixels, as TurboJPEG needs.
func (d *Decoder) colour(width, height int, s sampling) *image.YCbCr {
	across, down := divideUp(width, s.x), divideUp(height, s.y)
	chroma := across * down
	luma := chroma * s.x * s.y
	p := resize(&d.planes, luma+2*chroma)
	return &image.YCbCr{
		Y: p[:luma:luma], Cb: p[luma:][:chroma:chroma], Cr: p[luma+chroma:],
		YStride: across * s.x, CStride: across,
		SubsampleRatio: ratios[s], Rect: image.Rect(0, 0, width, height),
	}
}

func divideUp(a, b int) int { return (a + b - 1) / b }

func checkSize(width, height int) error {
	if width < 1 || height < 1 || width > MaxPixels/height {
		return bad("the picture is %d×%d pixels; the limit is %d million", width, height, MaxPixels/1_000_000)
	}
	return nil
}

// A badFrame reads as its cause alone, since callers say whose frame it was.
type badFrame string

func (b badFrame) Error() string { return string(b) }
func (badFrame) Unwrap() error   { return sensors.ErrBadFrame }

func bad(format string, args ...any) error { return badFrame(fmt.Sprintf(format, args...)) }
