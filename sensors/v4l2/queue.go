package v4l2

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2/videodev"
)

// A queue is the ring of buffers that the driver fills.
type queue struct {
	dev       device
	layout    pixels.Layout
	buffers   [][]byte
	streaming bool
}

// setMode notes what the driver made of m, which may differ from it.
func (q *queue) setMode(m mode) error {
	f := videodev.Format{Type: videodev.BufTypeVideoCapture, Pix: videodev.PixFormat{
		Width: m.width, Height: m.height, PixelFormat: uint32(m.format), Field: videodev.FieldNone, Priv: videodev.PixFmtPrivMagic,
	}}
	if err := videodev.SFmt.Do(q.dev, &f); err != nil {
		return err
	}
	q.layout = pixels.Layout{
		Format: pixels.Format(f.Pix.PixelFormat), Width: int(f.Pix.Width), Height: int(f.Pix.Height), Stride: int(f.Pix.BytesPerLine),
		// As V4L2_MAP_QUANTIZATION_DEFAULT has it.
		FullRange: f.Pix.Quantization == videodev.QuantizationFullRange ||
			f.Pix.Quantization == videodev.QuantizationDefault && f.Pix.Colorspace == videodev.ColorspaceJPEG,
	}
	switch got := q.layout.Format; {
	case !got.Supported():
		return unsupported(got)
	case got.IsGrey() != m.format.IsGrey():
		return fault("has changed between colour and infrared: try again")
	}
	if m.interval.Numerator != 0 {
		// A camera that refuses still runs at its own rate.
		_ = videodev.SParm.Do(q.dev, &videodev.StreamParm{Type: videodev.BufTypeVideoCapture, TimePerFrame: m.interval})
	}
	return nil
}

func buffer(index uint32) videodev.Buffer {
	return videodev.Buffer{Index: index, Type: videodev.BufTypeVideoCapture, Memory: videodev.MemoryMmap}
}

func (q *queue) start() error {
	granted := videodev.RequestBuffers{Count: bufferCount, Type: videodev.BufTypeVideoCapture, Memory: videodev.MemoryMmap}
	if err := videodev.ReqBufs.Do(q.dev, &granted); err != nil {
		return err
	}
	if granted.Count == 0 {
		return unix.ENOMEM
	}
	for i := range granted.Count {
		b := buffer(i)
		if err := videodev.QueryBuf.Do(q.dev, &b); err != nil {
			return err
		}
		memory, err := q.dev.mmap(uint32(b.Offset), int(b.Length))
		if err != nil {
			return err
		}
		q.buffers = append(q.buffers, memory)
		if err := q.giveBack(b); err != nil {
			return err
		}
	}
	err := videodev.StreamOn.Do(q.dev, new(uint32(videodev.BufTypeVideoCapture)))
	q.streaming = err == nil
	return err
}

// drain takes every filled buffer, oldest first, without waiting.
func (q *queue) drain() ([]videodev.Buffer, error) {
	var filled []videodev.Buffer
	for range q.buffers {
		b := buffer(0)
		if err := videodev.DQBuf.Do(q.dev, &b); errors.Is(err, unix.EAGAIN) {
			break
		} else if err != nil {
			return nil, err
		}
		if int(b.Index) >= len(q.buffers) {
			return nil, unix.EPROTO
		}
		filled = append(filled, b)
	}
	return filled, nil
}

func (q *queue) giveBack(taken ...videodev.Buffer) error {
	for _, b := range taken {
		if err := videodev.QBuf.Do(q.dev, new(buffer(b.Index))); err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) bytes(b videodev.Buffer) []byte {
	memory := q.buffers[b.Index]
	return memory[:min(b.BytesUsed, uint32(len(memory)))]
}

// takenAt is the driver's time for a frame if it keeps one, or else now.
func takenAt(b videodev.Buffer) time.Time {
	stamp := time.Duration(b.Timestamp.Nano())
	if b.Flags&videodev.BufFlagTimestampMask != videodev.BufFlagTimestampMonotonic || stamp == 0 {
		return time.Now()
	}
	return time.Now().Add(min(stamp-clock(unix.CLOCK_MONOTONIC), 0))
}

func (q *queue) close() error {
	if q.dev == nil {
		return nil
	}
	if q.streaming {
		// It fails only when the camera has gone, which stops it as well.
		_ = videodev.StreamOff.Do(q.dev, new(uint32(videodev.BufTypeVideoCapture)))
	}
	var err error
	for _, memory := range q.buffers {
		clear(memory)
		err = errors.Join(err, q.dev.munmap(memory))
	}
	err = errors.Join(err, q.dev.close())
	*q = queue{}
	return err
}
