// Package bch is binary BCH codes of any length and rate, with a systematic
// encoder, an algebraic decoder and a soft-decision list decoder. It knows
// nothing of biometrics.
//
// Messages and words are packed into bytes, least significant bit first, with
// the spare bits of the last byte zero. Passing a slice of the wrong size is a
// programming error, and panics.
package bch

import (
	"fmt"
	"math/bits"
	"sync"

	"keyprint/protect/gf"
)

// The lengths that New accepts.
const (
	MinLength = 3
	MaxLength = 1 << gf.MaxDegree
)

// maxCached bounds the memory that callers can pin by asking for many codes.
const maxCached = 64

// A Code is a narrow-sense binary BCH code. A word holds the check bits, then
// the message, then, if its length is a power of two, an even parity bit. Any
// other length is shortened from the next 2^m - 1. A Code is immutable.
type Code struct {
	n, k, t   int
	cyclic    int // n, less any parity bit
	field     *gf.Field
	generator []uint64        // bit i is the coefficient of x^i
	columns   func() []uint64 // of the generator matrix, for soft decoding
}

var cache = struct {
	sync.Mutex
	codes map[size]*Code
}{codes: map[size]*Code{}}

// New returns the strongest code of length n with at least k message bits.
func New(n, k int) (*Code, error) { return build(size{n, k, false}) }

// NewExact is New, less the message bits beyond k that it can shed: every one
// makes a search harder. The result is a subcode of New's, for soft decoding.
func NewExact(n, k int) (*Code, error) { return build(size{n, k, true}) }

type size struct {
	n, k  int
	exact bool
}

func build(s size) (*Code, error) {
	n, k := s.n, s.k
	if n < MinLength || n > MaxLength {
		return nil, fmt.Errorf("no BCH code of length %d: it must be from %d to %d", n, MinLength, MaxLength)
	}
	cyclic := n
	if n&(n-1) == 0 {
		cyclic--
	}
	if k < 1 || k > cyclic {
		return nil, fmt.Errorf("no BCH code of length %d with %d message bits: it holds from 1 to %d", n, k, cyclic)
	}
	cache.Lock()
	defer cache.Unlock()
	if c := cache.codes[s]; c != nil {
		return c, nil
	}
	field, err := gf.New(bits.Len(uint(cyclic)))
	if err != nil {
		return nil, err
	}
	c := &Code{n: n, k: cyclic, cyclic: cyclic, field: field, generator: make([]uint64, words(n))}
	c.strengthen(k)
	// With its odd weight, x^spare + x + 1 leaves the parity bit in use.
	if spare := c.k - k; s.exact && spare >= 2 {
		c.k = k
		multiply(c.generator, 1<<spare|0b11)
	}
	c.columns = sync.OnceValue(c.buildColumns)
	if len(cache.codes) >= maxCached {
		clear(cache.codes)
	}
	cache.codes[s] = c
	return c, nil
}

// strengthen gives the generator the roots α, α², … while k message bits remain.
func (c *Code) strengthen(k int) {
	c.generator[0] = 1
	used := map[uint32]bool{}
	for ; 2*c.t+1 < c.field.Order(); c.t++ {
		factor := c.field.Minimal(2*c.t + 1)
		if used[factor] {
			continue
		}
		degree := bits.Len32(factor) - 1
		if c.k-degree < k {
			return
		}
		used[factor] = true
		c.k -= degree
		multiply(c.generator, factor)
	}
}

// N returns the length of a word in bits.
func (c *Code) N() int { return c.n }

// K returns the length of a message in bits.
func (c *Code) K() int { return c.k }

// T returns how many errors Decode always corrects.
func (c *Code) T() int { return c.t }

func (c *Code) String() string { return fmt.Sprintf("BCH(%d,%d)", c.n, c.k) }

// checks returns the number of check bits, which is the generator's degree.
func (c *Code) checks() int { return c.cyclic - c.k }

// Encode returns the codeword of the first K bits of message.
func (c *Code) Encode(message []byte) []byte {
	mustHold(message, c.k)
	r := c.checks()
	word := make([]byte, (c.n+7)/8)
	remainder := make([]uint64, len(c.generator))
	defer clear(remainder)
	for i := c.k - 1; i >= 0; i-- {
		c.shiftIn(remainder, uint64(bit(message, i)))
		xorBit(word, r+i, bit(message, i))
	}
	for i := range r {
		xorBit(word, i, byte(wordBit(remainder, i)))
	}
	if c.n > c.cyclic {
		xorBit(word, c.cyclic, parity(word))
	}
	return word
}

// shiftIn sets p to (p·x + b·x^checks) mod the generator, with no branch on b or p.
func (c *Code) shiftIn(p []uint64, b uint64) {
	r := c.checks()
	multiply(p, 0b10)
	p[r/64] ^= b << (r % 64)
	xorIf(p, c.generator, wordBit(p, r))
}

// buildColumns returns words(k) words for each position, marking the message
// bits whose sum it is.
func (c *Code) buildColumns() []uint64 {
	r, stride := c.checks(), words(c.k)
	columns := make([]uint64, c.n*stride)
	remainder := make([]uint64, len(c.generator))
	c.shiftIn(remainder, 1)
	for i := range c.k {
		mark := func(position int, b uint64) { columns[position*stride+i/64] |= b << (i % 64) }
		mark(r+i, 1)
		odd := uint64(1)
		for j := range r {
			mark(j, wordBit(remainder, j))
			odd ^= wordBit(remainder, j)
		}
		if c.n > c.cyclic {
			mark(c.cyclic, odd)
		}
		c.shiftIn(remainder, 0)
	}
	return columns
}
