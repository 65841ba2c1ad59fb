package pixels

import (
	"bytes"
	"encoding/binary"
)

// JPEG's markers, each of which follows a byte 0xff (ITU-T T.81, table B.1).
const (
	markBaseline    = 0xc0
	markExtended    = 0xc1
	markProgressive = 0xc2
	markRestart0    = 0xd0
	markRestart7    = 0xd7
	markStart       = 0xd8
	markEnd         = 0xd9
	markScan        = 0xda
)

var errCutShort = bad("the JPEG data is cut short")

// IsJPEG reports whether data starts as a JPEG picture does.
func IsJPEG(data []byte) bool { return bytes.HasPrefix(data, []byte{0xff, markStart}) }

// A header is what a JPEG picture says of itself.
type header struct {
	width, height int
	components    []sampling
	// oneScan means that a picture cut between scans cannot pass for whole.
	oneScan bool
	// ended means that the data had its end marker.
	ended bool
}

// tidy rewrites data in place without the bytes that cameras leave between
// segments and after the end, and with an end marker: data needs room for two
// more bytes. TurboJPEG reports only its first warning, so one about such
// bytes would hide one about damage.
func tidy(data []byte) ([]byte, header, error) {
	var h header
	if !IsJPEG(data) {
		return nil, h, bad("the data does not start as JPEG does")
	}
	out, rest, scanned := data[:2], data[2:], false
	for {
		rest = rest[nextMarker(rest):]
		if h.ended = len(rest) >= 2 && rest[1] == markEnd; h.ended || len(rest) == 0 {
			break
		}
		if len(rest) < 4 {
			return nil, h, errCutShort
		}
		mark, size := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
		if size < 4 || size > len(rest) {
			return nil, h, errCutShort
		}
		switch mark {
		case markBaseline, markExtended, markProgressive:
			if err := h.readFrame(rest[4:size]); err != nil {
				return nil, h, err
			}
			h.oneScan = mark != markProgressive
		case markScan:
			h.oneScan = h.oneScan && size > 4 && int(rest[4]) == len(h.components)
			scanned = true
			size += nextMarker(rest[size:])
		}
		out, rest = append(out, rest[:size]...), rest[size:]
	}
	switch {
	case !scanned, !h.ended && !h.oneScan:
		return nil, h, errCutShort
	case h.components == nil:
		return nil, h, bad("the JPEG data is neither baseline nor progressive")
	}
	return append(out, 0xff, markEnd), h, nil
}

// nextMarker returns where the next segment starts, or len(data).
func nextMarker(data []byte) int {
	for at := 0; ; at++ {
		i := bytes.IndexByte(data[at:], 0xff)
		if at += i; i < 0 || at+1 == len(data) {
			return len(data)
		}
		if m := data[at+1]; m >= markBaseline && m != 0xff && (m < markRestart0 || m > markRestart7) {
			return at
		}
	}
}

func (h *header) readFrame(body []byte) error {
	if h.components != nil || len(body) < 9 || len(body) != 6+3*int(body[5]) {
		return bad("the JPEG header is corrupt")
	}
	h.height, h.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	for c := body[6:]; len(c) > 0; c = c[3:] {
		h.components = append(h.components, sampling{int(c[1] >> 4), int(c[1] & 15)})
	}
	return checkSize(h.width, h.height)
}
