package bch

import (
	"errors"

	"keyprint/protect/gf"
)

// ErrTooManyErrors reports that no codeword lies within T bits of a word.
var ErrTooManyErrors = errors.New("too many errors to correct")

// Decode returns the message of the one codeword within T bits of word, and how
// many bits differ. The only error is ErrTooManyErrors.
func (c *Code) Decode(word []byte) (message []byte, corrected int, err error) {
	mustHold(word, c.n)
	syndromes := c.syndromes(word)
	defer clear(syndromes)
	locator := c.field.Locator(syndromes)
	defer clear(locator)
	wrong := c.field.Locate(locator, c.cyclic)
	defer clear(wrong)
	corrected = len(wrong)
	if c.n > c.cyclic {
		odd := byte(corrected & 1)
		for i := range c.n {
			odd ^= bit(word, i)
		}
		corrected += int(odd)
	}
	if len(wrong) != len(locator)-1 || corrected > c.t {
		return nil, 0, ErrTooManyErrors
	}
	r := c.checks()
	message = make([]byte, (c.k+7)/8)
	for i := range c.k {
		xorBit(message, i, bit(word, r+i))
	}
	for _, i := range wrong {
		if i >= r {
			xorBit(message, i-r, 1)
		}
	}
	return message, corrected, nil
}

// syndromes evaluates word at α, α², …, α^2t.
func (c *Code) syndromes(word []byte) []gf.Element {
	s := make([]gf.Element, 2*c.t)
	for j := 1; j <= len(s); j++ {
		if j%2 == 0 {
			s[j-1] = c.field.Mul(s[j/2-1], s[j/2-1])
			continue
		}
		step := c.field.Exp(j)
		for i := c.cyclic - 1; i >= 0; i-- {
			s[j-1] = c.field.Mul(s[j-1], step) ^ gf.Element(bit(word, i))
		}
	}
	return s
}
