package v4l2

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2/videodev"
)

// A fake is a driver whose frames are 8×8 pixels of one level, in padded rows.
type fake struct {
	caps         uint32
	modes        []mode
	quantisation uint32
	privacy      int32
	switches     uint64
	fail         map[uintptr]error
	// hang holds up the setting of a format until it is closed.
	hang chan struct{}
	// upcoming frames arrive one for each wait, and the last for ever if repeat is set.
	upcoming []shot
	repeat   bool

	set            mode
	memory         [][]byte
	empty          []uint32
	filled         []videodev.Buffer
	streaming      bool
	mapped         int
	opened, closed atomic.Int32
}

type shot struct {
	level uint8
	flags uint32
	cut   bool
}

const side, stride = 8, 20

func at(format pixels.Format, width, height, rate uint32) mode {
	return mode{format, width, height, videodev.Fract{Numerator: 1, Denominator: rate}}
}

func offering(format pixels.Format) *fake {
	return &fake{caps: videodev.CapVideoCapture | videodev.CapStreaming, modes: []mode{at(format, side, side, 30)}, quantisation: videodev.QuantizationFullRange}
}

// shoot fills buffers and, as a driver does, drops what it has no buffer for.
func (f *fake) shoot(shots ...shot) {
	for _, s := range shots[:min(len(shots), len(f.empty))] {
		b := videodev.Buffer{Index: f.empty[0], Flags: s.flags, BytesUsed: side * stride}
		if s.cut {
			b.BytesUsed /= 2
		}
		copy(f.memory[b.Index], bytes.Repeat([]byte{s.level}, side*stride))
		f.empty, f.filled = f.empty[1:], append(f.filled, b)
	}
}

func pick[T comparable](modes []mode, index uint32, of func(mode) (T, bool)) (none T, err error) {
	var all []T
	for _, m := range modes {
		if v, ok := of(m); ok && !slices.Contains(all, v) {
			all = append(all, v)
		}
	}
	if int(index) >= len(all) {
		return none, unix.EINVAL
	}
	return all[index], nil
}

func (f *fake) Ioctl(request uintptr, arg unsafe.Pointer) (err error) {
	if err := f.fail[request]; err != nil {
		return err
	}
	switch request {
	case eviocgsw:
		*(*uint64)(arg) = f.switches
	case uintptr(videodev.QueryCap):
		*(*videodev.Capability)(arg) = videodev.Capability{Capabilities: videodev.CapDeviceCaps | videodev.CapVideoCapture, DeviceCaps: f.caps}
	case uintptr(videodev.EnumFmt):
		e := (*videodev.FmtDesc)(arg)
		e.PixelFormat, err = pick(f.modes, e.Index, func(m mode) (uint32, bool) { return uint32(m.format), true })
	case uintptr(videodev.EnumFrameSizes):
		e := (*videodev.FrmSizeEnum)(arg)
		e.Type = videodev.Discrete
		e.Size, err = pick(f.modes, e.Index, func(m mode) ([6]uint32, bool) { return [6]uint32{m.width, m.height}, uint32(m.format) == e.PixelFormat })
	case uintptr(videodev.EnumFrameIntervals):
		e := (*videodev.FrmIvalEnum)(arg)
		e.Type = videodev.Discrete
		e.Interval[0], err = pick(f.modes, e.Index, func(m mode) (videodev.Fract, bool) {
			return m.interval, uint32(m.format) == e.PixelFormat && m.width == e.Width && m.height == e.Height
		})
	case uintptr(videodev.SFmt):
		if f.hang != nil {
			<-f.hang
		}
		p := &(*videodev.Format)(arg).Pix
		f.set = mode{format: pixels.Format(p.PixelFormat), width: p.Width, height: p.Height}
		p.Width, p.Height, p.BytesPerLine, p.Quantization = side, side, stride, f.quantisation
	case uintptr(videodev.SParm):
		f.set.interval = (*videodev.StreamParm)(arg).TimePerFrame
	case uintptr(videodev.ReqBufs):
		f.memory, f.empty, f.filled = nil, nil, nil
		for range (*videodev.RequestBuffers)(arg).Count {
			f.memory = append(f.memory, make([]byte, side*stride))
		}
	case uintptr(videodev.QueryBuf):
		b := (*videodev.Buffer)(arg)
		b.Offset, b.Length = uintptr(b.Index), side*stride
	case uintptr(videodev.QBuf):
		f.empty = append(f.empty, (*videodev.Buffer)(arg).Index)
	case uintptr(videodev.DQBuf):
		if len(f.filled) == 0 {
			return unix.EAGAIN
		}
		*(*videodev.Buffer)(arg), f.filled = f.filled[0], f.filled[1:]
	case uintptr(videodev.StreamOn), uintptr(videodev.StreamOff):
		f.streaming = request == uintptr(videodev.StreamOn)
	case uintptr(videodev.GCtrl):
		(*videodev.Control)(arg).Value = f.privacy
	default:
		panic(fmt.Sprintf("the request %#x is not one that capture may make", request))
	}
	return err
}

func (f *fake) mmap(offset uint32, _ int) ([]byte, error) { f.mapped++; return f.memory[offset], nil }
func (f *fake) munmap([]byte) error                       { f.mapped--; return nil }
func (f *fake) close() error                              { f.closed.Add(1); return nil }

func (f *fake) wait(ctx context.Context, limit time.Duration) error {
	if len(f.upcoming) > 0 {
		f.shoot(f.upcoming[0])
		if len(f.upcoming) > 1 || !f.repeat {
			f.upcoming = f.upcoming[1:]
		}
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(limit):
		return os.ErrDeadlineExceeded
	}
}

// A bench is a machine with a made-up sysfs.
type bench struct {
	*machine
	t       *testing.T
	devices map[string]*fake
	slept   time.Duration
}

const controller = "pci0000:00/0000:00:14.0"

func newBench(t *testing.T) *bench {
	root, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	b := &bench{t: t, devices: map[string]*fake{}}
	b.machine = &machine{
		root: root, asleep: func() time.Duration { return b.slept },
		patience: patience{start: time.Minute, frame: time.Minute, useless: time.Minute},
		open: func(path string) (device, error) {
			f := b.devices[filepath.Base(path)]
			if f == nil {
				return nil, fs.ErrPermission
			}
			f.opened.Add(1)
			return f, nil
		},
	}
	b.sys(controller, "subsystem->pci")
	b.sys(controller+"/usb1", "subsystem->usb", "idVendor=1d6b", "removable=unknown")
	return b
}

// sys makes files, given as name=content, and links, given as name->target.
func (b *bench) sys(device string, entries ...string) string {
	dir := filepath.Join(b.root, "sys/devices", device)
	testenv.Must(b.t, os.MkdirAll(dir, 0o700))
	for _, entry := range entries {
		if name, content, ok := strings.Cut(entry, "="); ok {
			testenv.Write(b.t, filepath.Join(dir, name), content+"\n")
		} else {
			name, target, _ := strings.Cut(entry, "->")
			b.link("../"+target, filepath.Join(dir, name))
		}
	}
	return dir
}

func (b *bench) link(target, path string) {
	testenv.Must(b.t, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Must(b.t, os.RemoveAll(path))
	testenv.Must(b.t, os.Symlink(target, path))
}

// node adds a video node to a device.
func (b *bench) node(device, video, name string, f *fake) {
	dir := b.sys(device+"/video4linux/"+video, "name="+name, "subsystem->video4linux")
	b.link(dir, filepath.Join(b.root, "sys/class/video4linux", video))
	b.devices[video] = f
}

// usb plugs a camera into a port, and returns the device of one of its interfaces.
func (b *bench) usb(port, iface string, entries ...string) string {
	b.sys(port, append([]string{"subsystem->usb", "idVendor=046d", "idProduct=0825"}, entries...)...)
	b.sys(port+"/if"+iface, "subsystem->usb", "driver->uvcvideo", "bInterfaceNumber="+iface)
	return port + "/if" + iface
}

func (b *bench) webcam(f *fake) sensors.Sensor {
	b.node(b.usb(controller+"/usb1/1-1", "00"), "video0", "Webcam", f)
	return b.all(Options{})[0]
}

func (b *bench) all(o Options) []sensors.Sensor {
	list, err := b.list(o)
	testenv.Must(b.t, err)
	return list
}

func (b *bench) ids(o Options) string {
	var ids []string
	for _, s := range b.all(o) {
		ids = append(ids, s.Info().ID)
	}
	return strings.Join(ids, " ")
}
