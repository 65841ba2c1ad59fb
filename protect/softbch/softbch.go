// Package softbch is the default protection scheme. It turns the template by a
// random rotation, keeps the coordinates' coarse magnitudes, and hides their
// signs under a BCH codeword, which a close sample finds again by soft-decision
// decoding. docs/scheme.md specifies it.
//
// Helper data reveals part of the template. This package never seals it: the
// caller must.
package softbch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"keyprint/protect"
	"keyprint/protect/bch"
)

// The sizes that the scheme accepts.
const (
	MinDimension   = 16
	MaxDimension   = 4096
	MaxMessageBits = 256
	BlockSize      = 32
)

const (
	// Helper data has the first version if it is turned whole, and the second if by blocks.
	wholeVersion, blockVersion = 1, 2

	headerSize = 5 // version, dimension, message bits
)

// The Lloyd-Max quantiser with eight levels for a unit Gaussian, without its
// sign. It keeps a cosine of 0.983 with the template.
var (
	boundaries = [3]float64{0.5006, 1.0500, 1.7480}
	levels     = [4]float32{0.2451, 0.7560, 1.3440, 2.1520}
)

// Scheme implements protect.Scheme.
type Scheme struct {
	// Blocks turns each BlockSize values of the template by themselves. What a
	// sample hides then spoils only its own blocks, and the lock is a
	// protect.Guide. The helper data tells more, so the message should be long.
	Blocks bool
}

var _ protect.Scheme = Scheme{}

// Gated implements protect.Scheme.
func (Scheme) Gated() bool { return false }

// Bind implements protect.Scheme. The message has the K bits of
// bch.New(len(template), messageBits), packed as that package packs them.
func (s Scheme) Bind(template []float32, messageBits int, rand io.Reader) (helper, message []byte, err error) {
	code, err := newCode(len(template), messageBits)
	if err != nil {
		return nil, nil, err
	}
	if helper, err = s.quantise(template, messageBits, rand); err != nil {
		return nil, nil, err
	}
	if message, err = hide(code, rand, helper); err != nil {
		return nil, nil, err
	}
	return helper, message, nil
}

// quantise returns helper data whose signs are not yet hidden.
func (s Scheme) quantise(template []float32, messageBits int, rand io.Reader) ([]byte, error) {
	n, version := len(template), byte(wholeVersion)
	if s.Blocks {
		version = blockVersion
	}
	block, err := blockOf(version, n)
	if err != nil {
		return nil, err
	}
	var energy float64
	for _, x := range template {
		energy += float64(x) * float64(x)
	}
	if !(energy > 0 && energy <= math.MaxFloat64) {
		return nil, errors.New("the template is zero or not finite")
	}

	helper := make([]byte, helperSize(n))
	seed, magnitudes, signs := split(helper, n)
	if _, err := io.ReadFull(rand, seed); err != nil {
		clear(helper)
		return nil, fmt.Errorf("cannot draw random bytes: %w", err)
	}
	helper[0] = version
	binary.LittleEndian.PutUint16(helper[1:], uint16(n))
	binary.LittleEndian.PutUint16(helper[3:], uint16(messageBits))

	turn := newRotation(seed, n, block)
	defer turn.Wipe()
	t := newTurner(n)
	defer t.wipe()
	scale := math.Sqrt(float64(n) / energy) // to unit variance
	for i, x := range template {
		t.plain[i][0] = float32(float64(x) * scale)
	}
	turn.Apply(t.turned, t.plain)
	for i := range t.turned {
		x := t.turned[i][0]
		signs[i/8] |= byte(math.Float32bits(x)>>31) << (i % 8)
		for _, boundary := range boundaries {
			if math.Abs(float64(x)) >= boundary {
				magnitudes[i/4] += 1 << (i % 4 * 2)
			}
		}
	}
	return helper, nil
}

// hide draws a message, and lays its codeword over the signs of the helpers in
// turn. If it cannot, it wipes them.
func hide(code *bch.Code, rand io.Reader, helpers ...[]byte) ([]byte, error) {
	message := make([]byte, (code.K()+7)/8)
	if _, err := io.ReadFull(rand, message); err != nil {
		for _, b := range append(helpers, message) {
			clear(b)
		}
		return nil, fmt.Errorf("cannot draw random bytes: %w", err)
	}
	message[len(message)-1] &= 0xff >> (-code.K() & 7)
	codeword, at := code.Encode(message), 0
	defer clear(codeword)
	for _, helper := range helpers {
		n := dimensions(helper)
		_, _, signs := split(helper, n)
		for i := range n {
			signs[i/8] ^= codeword[at/8] >> (at % 8) & 1 << (i % 8)
			at++
		}
	}
	return message, nil
}

// blockOf returns how many values are turned together.
func blockOf(version byte, n int) (int, error) {
	switch {
	case n < MinDimension || n > MaxDimension:
		return 0, errDimensions(n)
	case version == wholeVersion:
		return n, nil
	case version != blockVersion:
		return 0, fmt.Errorf("the helper data has version %d, and this release reads only up to %d", version, blockVersion)
	case n%BlockSize != 0:
		return 0, fmt.Errorf("%d dimensions do not make blocks of %d", n, BlockSize)
	}
	return BlockSize, nil
}

func errDimensions(n int) error {
	return fmt.Errorf("a template needs from %d to %d dimensions, not %d", MinDimension, MaxDimension, n)
}

func newCode(n, messageBits int) (*bch.Code, error) {
	if n < MinDimension || n > MaxDimension {
		return nil, errDimensions(n)
	}
	if messageBits > MaxMessageBits {
		return nil, fmt.Errorf("a message has at most %d bits, not %d", MaxMessageBits, messageBits)
	}
	return bch.New(n, messageBits)
}

func helperSize(n int) int { return headerSize + seedSize + (n+3)/4 + (n+7)/8 }

// split returns the fields that follow the header.
func split(helper []byte, n int) (seed, magnitudes, signs []byte) {
	body := helper[headerSize+seedSize:]
	return helper[headerSize:][:seedSize], body[:(n+3)/4], body[(n+3)/4:]
}
