package fprint

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"math"

	"keyprint/sensors"
)

// The kinds of packet. host/host.h says what each carries.
const (
	orderOpen     = 'O'
	orderCapture  = 'I'
	orderEnrol    = 'E'
	orderIdentify = 'M'
	orderDelete   = 'D'
	orderClose    = 'C'

	eventFound   = 'r'
	eventIgnored = 'p'
	eventListed  = 'l'
	eventImage   = 'i'
	eventStage   = 's'
	eventRetry   = 't'
	eventVerdict = 'v'
	eventDone    = 'd'
	eventFault   = 'f'
	eventClosed  = 'c'
)

// The flags of eventFound.
const (
	flagImages = 1 << iota
	flagSwipe
	flagIdentifies
)

// maxPacket is many times the largest image of any driver.
const maxPacket = 32 << 20

type header struct{ Kind, Reader, Value, Length uint32 }

type packet struct {
	header
	data []byte
}

func readPacket(r io.Reader) (p packet, err error) {
	if err := binary.Read(r, binary.NativeEndian, &p.header); err != nil {
		return p, err
	}
	if p.Length > maxPacket {
		return p, errors.New("the packet is too long")
	}
	p.data = make([]byte, p.Length)
	if _, err = io.ReadFull(r, p.data); err != nil {
		clear(p.data)
	}
	return p, err
}

// encodeOrder returns bytes that the caller wipes.
func encodeOrder(kind, reader uint32, prints [][]byte) []byte {
	h := header{Kind: kind, Reader: reader}
	for _, stored := range prints {
		h.Length += 4 + uint32(len(stored))
	}
	b, _ := binary.Append(make([]byte, 0, binary.Size(h)+int(h.Length)), binary.NativeEndian, h) // h has a fixed size
	for _, stored := range prints {
		b = append(binary.NativeEndian.AppendUint32(b, uint32(len(stored))), stored...)
	}
	return b
}

// frame returns an eventImage's picture, which shares the packet's memory.
func (p packet) frame() (sensors.Frame, error) {
	const ppmmSize, mmPerInch = 8, 25.4
	width, pixels := int(p.Value), len(p.data)-ppmmSize
	if width == 0 || pixels <= 0 || pixels%width != 0 {
		clear(p.data)
		return sensors.Frame{}, fmt.Errorf("%w: the reader sent an empty image", sensors.ErrBadFrame)
	}
	frame := sensors.Frame{Image: &image.Gray{Pix: p.data[ppmmSize:], Stride: width, Rect: image.Rect(0, 0, width, pixels/width)}}
	if ppmm := math.Float64frombits(binary.NativeEndian.Uint64(p.data)); ppmm > 0 {
		frame.DPI = ppmm * mmPerInch
	}
	return frame, nil
}
