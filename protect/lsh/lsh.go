// Package lsh is the gated scheme gabor-lsh: a comb filter, then
// index-of-maximum hashing. It keeps a keyed code of the template and binds
// nothing to it. docs/gabor-lsh.md specifies it.
package lsh

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/internal/gate"
)

// Dimensions is a template's length.
const Dimensions = 10_240

const (
	version = 1
	// Each of the hashes says which of its choices, which are projections, is largest.
	hashes, choices = 1000, 50
	helperSize      = 1 + len(key{}) + gate.Size + hashes
)

// Scheme implements protect.Scheme. Its locks are protect.Keyed, and a score is
// the share of hashes that collide.
type Scheme struct{}

// Gated implements protect.Scheme.
func (Scheme) Gated() bool { return true }

// Bind implements protect.Scheme.
func (Scheme) Bind(template []float32, messageBits int, rand io.Reader) (helper, message []byte, err error) {
	if len(template) != Dimensions || !gate.Usable(template) {
		return nil, nil, fmt.Errorf("a template needs %d finite values, not all zero", Dimensions)
	}
	l := new(lock)
	defer l.Wipe()
	if _, err := io.ReadFull(rand, l.key[:]); err != nil {
		return nil, nil, fmt.Errorf("cannot draw random bytes: %w", err)
	}
	if err := l.message.Draw(messageBits, rand); err != nil {
		return nil, nil, err
	}
	l.code = l.Code(vec.Matrix{Rows: 1, Cols: Dimensions, Data: template})
	helper = append(append(append(make([]byte, 0, helperSize), version), l.key[:]...), l.message[:]...)
	for _, index := range l.code {
		helper = append(helper, byte(index))
	}
	return helper, slices.Clone(l.message[:]), nil
}

// Parse implements protect.Scheme. The lock keeps no reference to helper.
func (Scheme) Parse(helper []byte) (protect.Lock, error) {
	switch {
	case len(helper) > 0 && helper[0] != version:
		return nil, fmt.Errorf("the helper data has version %d, which this release cannot read", helper[0])
	case len(helper) != helperSize:
		return nil, fmt.Errorf("the helper data has %d bytes, not %d", len(helper), helperSize)
	case slices.Max(helper[helperSize-hashes:]) >= choices:
		return nil, errors.New("the helper data is damaged: a hash is out of range")
	}
	l, rest := &lock{code: make([]uint16, hashes)}, helper[1:]
	rest = rest[copy(l.key[:], rest):]
	for i, index := range rest[copy(l.message[:], rest):] {
		l.code[i] = uint16(index)
	}
	return l, nil
}

type lock struct {
	key     key
	message gate.Message
	code    []uint16 // nil once wiped

	// Each is made when it is first needed.
	hasher            *hasher
	estimate          []float32
	hashing, guessing sync.Once
}

func (l *lock) Code(candidates vec.Matrix) []uint16 {
	l.hashing.Do(func() { l.hasher = newHasher(&l.key) })
	return l.hasher.code(candidates)
}

func (l *lock) Compare(code []uint16) float32 {
	best := float32(-1)
	for ; l.code != nil && len(code) >= hashes; code = code[hashes:] {
		collisions := 0
		for i, index := range code[:len(l.code)] {
			if index == l.code[i] {
				collisions++
			}
		}
		best = max(best, float32(collisions)/hashes)
	}
	return best
}

func (l *lock) Score(candidates vec.Matrix, _ []byte) float32 {
	code := l.Code(candidates)
	defer clear(code)
	return l.Compare(code)
}

func (l *lock) Release(candidates vec.Matrix, threshold float32, confirm func([]byte) bool) []byte {
	return l.message.Release(l.Score(candidates, nil), threshold, confirm)
}

// Link, with keys, is the cosine between the templates that the two codes give back.
func (l *lock) Link(other protect.Lock, keys bool) float32 {
	o := other.(*lock)
	if !keys {
		return l.Compare(o.code)
	}
	return vec.Dot(l.guess(), o.guess())
}

func (l *lock) guess() []float32 {
	l.guessing.Do(func() {
		h := newHasher(&l.key) // thirty times the estimate's size, so not kept
		defer h.wipe()
		l.estimate = h.estimate(l.code)
	})
	return l.estimate
}

func (l *lock) Wipe() {
	if l.hasher != nil {
		l.hasher.wipe()
	}
	clear(l.estimate)
	clear(l.code)
	l.key, l.message, l.code = key{}, gate.Message{}, nil
}
