// Package sketch is the deep-hash scheme's protection. A key selects bits of a
// hash at random and orders them by reliability, and they hide a shortened
// Reed-Solomon codeword. docs/deep-hash.md specifies it.
//
// The order tells how large each of the template's values is, and so much of the
// template. This package never seals helper data: the caller must.
package sketch

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	mathrand "math/rand/v2"
	"slices"

	"keyprint/protect"
	"keyprint/protect/rs"
)

const (
	// HashBits is the length of a template or a candidate. Each value's sign is
	// a bit of the hash, and its size is that bit's reliability.
	HashBits = 1024
	// MaxMessageBits leaves the code able to correct one symbol.
	MaxMessageBits = 8 * (symbols - 2)

	selected = 768

	version    = 1
	headerSize = 2 // version, message symbols
	helperSize = headerSize + 2*selected + selected/8
)

// Scheme implements protect.Scheme.
type Scheme struct{}

// Gated implements protect.Scheme.
func (Scheme) Gated() bool { return false }

// Bind implements protect.Scheme. It rounds the message up to whole bytes.
func (Scheme) Bind(template []float32, messageBits int, rand io.Reader) (helper, message []byte, err error) {
	if messageBits < 1 || messageBits > MaxMessageBits {
		return nil, nil, fmt.Errorf("a message has from 1 to %d bits, not %d", MaxMessageBits, messageBits)
	}
	if len(template) != HashBits {
		return nil, nil, fmt.Errorf("a template has %d values, not %d", HashBits, len(template))
	}
	var energy float64
	for _, x := range template {
		energy += float64(x) * float64(x)
	}
	if !(energy > 0 && energy <= math.MaxFloat64) {
		return nil, nil, errors.New("the template is zero or not finite")
	}
	code, err := rs.New(symbols, (messageBits+7)/8)
	if err != nil {
		return nil, nil, err
	}

	var seed [32]byte
	defer clear(seed[:])
	message = make([]byte, code.K())
	for _, b := range [][]byte{seed[:], message} {
		if _, err := io.ReadFull(rand, b); err != nil {
			clear(message)
			return nil, nil, fmt.Errorf("cannot draw random bytes: %w", err)
		}
	}
	key := mathrand.New(mathrand.NewChaCha8(seed)).Perm(HashBits)
	defer clear(key)
	slices.SortStableFunc(key[:selected], func(a, b int) int {
		return cmp.Compare(math.Abs(float64(template[b])), math.Abs(float64(template[a])))
	})

	helper = make([]byte, helperSize)
	helper[0], helper[1] = version, byte(code.K())
	indices, offset := split(helper)
	word := spread(code, message)
	defer clear(word)
	for rank, index := range key[:selected] {
		binary.LittleEndian.PutUint16(indices[2*rank:], uint16(index))
		if (template[index] < 0) != (word[place(rank)] < 0) {
			offset[rank/8] |= 1 << (rank % 8)
		}
	}
	return helper, message, nil
}

// Parse implements protect.Scheme. The lock keeps no reference to helper.
func (Scheme) Parse(helper []byte) (protect.Lock, error) {
	if len(helper) > 0 && helper[0] != version {
		return nil, fmt.Errorf("the helper data has version %d, and this release reads only %d", helper[0], version)
	}
	if len(helper) != helperSize {
		return nil, fmt.Errorf("the helper data has %d bytes, not %d", len(helper), helperSize)
	}
	code, err := rs.New(symbols, int(helper[1]))
	if err != nil {
		return nil, fmt.Errorf("the helper data is damaged: %w", err)
	}
	l := &lock{code: code}
	indices, offset := split(helper)
	var taken [HashBits]bool
	defer clear(taken[:])
	for rank := range selected {
		index := binary.LittleEndian.Uint16(indices[2*rank:])
		if index >= HashBits || taken[index] {
			l.Wipe()
			return nil, errors.New("the helper data is damaged: its key is not a selection of the hash's bits")
		}
		taken[index] = true
		l.key[rank], l.offset[rank] = index, sign(offset[rank/8]>>(rank%8))
	}
	return l, nil
}

// split returns the fields that follow the header.
func split(helper []byte) (indices, offset []byte) {
	return helper[headerSize:][:2*selected], helper[headerSize+2*selected:]
}

// sign maps a lowest bit of 0 to +1, and of 1 to -1.
func sign(bit byte) float32 { return 1 - 2*float32(bit&1) }
