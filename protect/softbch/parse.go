package softbch

import (
	"encoding/binary"
	"errors"
	"fmt"

	"keyprint/protect"
	"keyprint/protect/internal/rotation"
)

// Parse implements protect.Scheme. The lock keeps no reference to helper.
func (Scheme) Parse(helper []byte) (protect.Lock, error) {
	turn, masked, err := read(helper)
	if err != nil {
		return nil, err
	}
	code, err := newCode(len(masked), messageBits(helper))
	if err != nil {
		return nil, fmt.Errorf("the helper data is damaged: %w", err)
	}
	return view(newLock(code, turn, masked), helper), nil
}

func view(l *lock, helper []byte) protect.Search {
	if helper[0] == blockVersion {
		return newGuide(l)
	}
	return l
}

var errShort = errors.New("the helper data is cut short")

// read returns the rotation, and the levels with their masked signs.
func read(helper []byte) (rotation.Rotation, []float32, error) {
	if len(helper) < headerSize {
		return rotation.Rotation{}, nil, errShort
	}
	n := dimensions(helper)
	block, err := blockOf(helper[0], n)
	if err != nil {
		return rotation.Rotation{}, nil, err
	}
	if len(helper) != helperSize(n) {
		return rotation.Rotation{}, nil, fmt.Errorf("the helper data has %d bytes, not the %d of %d dimensions", len(helper), helperSize(n), n)
	}
	seed, magnitudes, signs := split(helper, n)
	if n%4 != 0 && magnitudes[n/4]>>(n%4*2) != 0 || n%8 != 0 && signs[n/8]>>(n%8) != 0 {
		return rotation.Rotation{}, nil, errors.New("the helper data is damaged: its spare bits are set")
	}
	masked := make([]float32, n)
	for i := range masked {
		masked[i] = levels[magnitudes[i/4]>>(i%4*2)&3] * sign(signs[i/8]>>(i%8)&1)
	}
	return newRotation(seed, n, block), masked, nil
}

func dimensions(helper []byte) int { return int(binary.LittleEndian.Uint16(helper[1:])) }

func messageBits(helper []byte) int { return int(binary.LittleEndian.Uint16(helper[3:])) }
