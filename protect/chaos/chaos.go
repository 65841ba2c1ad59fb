// Package chaos is the gated scheme chaos-hog: logistic maps project and shuffle
// a codebook, and a template is kept as each block's nearest word. It binds
// nothing to the template. docs/chaos-hog.md specifies it.
package chaos

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/internal/gate"
)

const (
	version    = 1
	headerSize = 1 + len(key{}) + gate.Size
)

// Scheme implements protect.Scheme. Its locks are protect.Keyed. A template is
// Parts traits end to end, each of Blocks blocks as long as the codebook's rows.
type Scheme struct {
	Codebook func() vec.Matrix
	// Rates are those of the maps that fill the projection's rows. Each is Chaotic.
	Rates         *[Projections]float64
	Blocks, Parts int
	// Product fuses the parts' distances by their product, and not by their sum.
	Product bool
}

// Gated implements protect.Scheme.
func (Scheme) Gated() bool { return true }

// Bind implements protect.Scheme.
func (s Scheme) Bind(template []float32, messageBits int, rand io.Reader) (helper, message []byte, err error) {
	if !s.usable(template) {
		return nil, nil, fmt.Errorf("a template needs %d finite values, not all zero", s.Parts*s.Blocks*s.Codebook().Cols)
	}
	l := &lock{scheme: s}
	defer l.Wipe()
	if err := l.key.draw(rand); err != nil {
		return nil, nil, err
	}
	if err := l.message.Draw(messageBits, rand); err != nil {
		return nil, nil, err
	}
	l.code = l.Code(vec.Matrix{Rows: 1, Cols: len(template), Data: template})
	helper = append(append(append(make([]byte, 0, s.helperSize()), version), l.key[:]...), l.message[:]...)
	for _, index := range l.code {
		helper = binary.LittleEndian.AppendUint16(helper, index)
	}
	return helper, slices.Clone(l.message[:]), nil
}

// Parse implements protect.Scheme. The lock keeps no reference to helper.
func (s Scheme) Parse(helper []byte) (protect.Lock, error) {
	switch {
	case len(helper) > 0 && helper[0] != version:
		return nil, fmt.Errorf("the helper data has version %d, which this release cannot read", helper[0])
	case len(helper) != s.helperSize():
		return nil, fmt.Errorf("the helper data has %d bytes, not %d", len(helper), s.helperSize())
	}
	l, rest := &lock{scheme: s, code: make([]uint16, s.Parts*s.Blocks)}, helper[1:]
	rest = rest[copy(l.key[:], rest):]
	rest = rest[copy(l.message[:], rest):]
	for i := range l.code {
		l.code[i] = binary.LittleEndian.Uint16(rest[2*i:])
	}
	if int(slices.Max(l.code)) >= s.Codebook().Rows {
		l.Wipe()
		return nil, errors.New("the helper data is damaged: a word is not in the codebook")
	}
	return l, nil
}

func (s Scheme) helperSize() int { return headerSize + 2*s.Parts*s.Blocks }

// usable reports whether v has a usable vector for every part.
func (s Scheme) usable(v []float32) bool {
	size := s.Blocks * s.Codebook().Cols
	for part := range slices.Chunk(v, size) {
		if !gate.Usable(part) {
			return false
		}
	}
	return len(v) == s.Parts*size
}
