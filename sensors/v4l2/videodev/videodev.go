// Package videodev is the part of the kernel's <linux/videodev2.h> that
// capture needs, under the header's names. It has no request that writes a
// control or reaches a UVC extension unit.
package videodev

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Flags and enumerations.
const (
	CapVideoCapture       = 0x1
	CapVideoCaptureMplane = 0x1000
	CapStreaming          = 0x4000000
	CapIOMC               = 0x20000000
	CapDeviceCaps         = 0x80000000

	BufTypeVideoCapture = 1
	BufTypeVideoOutput  = 2
	MemoryMmap          = 1
	FieldNone           = 1
	// Discrete is the type of a frame size or interval that is not a range.
	Discrete = 1

	BufFlagError              = 0x40
	BufFlagTimestampMask      = 0xe000
	BufFlagTimestampMonotonic = 0x2000

	ColorspaceJPEG        = 7
	QuantizationDefault   = 0
	QuantizationFullRange = 1
	// PixFmtPrivMagic in Priv makes the fields after it count.
	PixFmtPrivMagic = 0xfeedcafe

	CIDPrivacy = 0x9a0910
)

// Capability is struct v4l2_capability.
type Capability struct {
	Driver                            [16]byte
	Card, BusInfo                     [32]byte
	Version, Capabilities, DeviceCaps uint32
	_                                 [3]uint32
}

// FmtDesc is struct v4l2_fmtdesc.
type FmtDesc struct {
	Index, Type, Flags uint32
	Description        [32]byte
	PixelFormat        uint32
	_                  [4]uint32
}

// FrmSizeEnum is struct v4l2_frmsizeenum. Size is a width and a height, or else
// the least, greatest and step of the width and then of the height.
type FrmSizeEnum struct {
	Index, PixelFormat, Type uint32
	Size                     [6]uint32
	_                        [2]uint32
}

// Fract is struct v4l2_fract.
type Fract struct{ Numerator, Denominator uint32 }

// FrmIvalEnum is struct v4l2_frmivalenum. Interval is one time in seconds, or
// else the least, the greatest and the step.
type FrmIvalEnum struct {
	Index, PixelFormat, Width, Height, Type uint32
	Interval                                [3]Fract
	_                                       [2]uint32
}

// PixFormat is struct v4l2_pix_format.
type PixFormat struct {
	Width, Height, PixelFormat, Field, BytesPerLine, SizeImage uint32
	Colorspace, Priv, Flags, YCbCrEnc, Quantization, XferFunc  uint32
}

// Format is struct v4l2_format.
type Format struct {
	Type uint32
	_    [0]uintptr // the union holds pointers
	Pix  PixFormat
	_    [200 - unsafe.Sizeof(PixFormat{})]byte
}

// StreamParm is struct v4l2_streamparm.
type StreamParm struct {
	Type, Capability, CaptureMode uint32
	TimePerFrame                  Fract
	_                             [184]byte
}

// RequestBuffers is struct v4l2_requestbuffers.
type RequestBuffers struct {
	Count, Type, Memory uint32
	_                   [2]uint32
}

// Buffer is struct v4l2_buffer, for little-endian machines.
type Buffer struct {
	Index, Type, BytesUsed, Flags, Field uint32
	Timestamp                            unix.Timeval
	_                                    [16]byte
	Sequence, Memory                     uint32
	Offset                               uintptr
	Length                               uint32
	_                                    [2]uint32
}

// Control is struct v4l2_control.
type Control struct {
	ID    uint32
	Value int32
}

// A Request is an ioctl number whose argument is a *T.
type Request[T any] uintptr

// The directions of <asm-generic/ioctl.h>.
const write, read = 1, 2

func request[T any](direction, number uintptr) Request[T] {
	var arg T
	return Request[T](direction<<30 | unsafe.Sizeof(arg)<<16 | 'V'<<8 | number)
}

// The VIDIOC requests.
var (
	QueryCap           = request[Capability](read, 0)
	EnumFmt            = request[FmtDesc](read|write, 2)
	GFmt               = request[Format](read|write, 4)
	SFmt               = request[Format](read|write, 5)
	ReqBufs            = request[RequestBuffers](read|write, 8)
	QueryBuf           = request[Buffer](read|write, 9)
	QBuf               = request[Buffer](read|write, 15)
	DQBuf              = request[Buffer](read|write, 17)
	StreamOn           = request[uint32](write, 18)
	StreamOff          = request[uint32](write, 19)
	SParm              = request[StreamParm](read|write, 22)
	GCtrl              = request[Control](read|write, 27)
	EnumFrameSizes     = request[FrmSizeEnum](read|write, 74)
	EnumFrameIntervals = request[FrmIvalEnum](read|write, 75)
)

// A Driver answers requests.
type Driver interface {
	Ioctl(request uintptr, arg unsafe.Pointer) error
}

// Do makes the request.
func (r Request[T]) Do(d Driver, arg *T) error { return d.Ioctl(uintptr(r), unsafe.Pointer(arg)) }

// An FD is an open device node.
type FD int

// Ioctl asks the kernel, again if a signal interrupts it.
func (fd FD) Ioctl(request uintptr, arg unsafe.Pointer) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg))
		if errno == 0 {
			return nil
		}
		if !errors.Is(errno, unix.EINTR) {
			return errno
		}
	}
}
