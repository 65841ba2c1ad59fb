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
	return c.DecodeWithin(word, c.t)
}

// DecodeWithin is Decode for at most that many errors. A random word nearly
// always seems to have T, so a lower limit refuses it with no search for them.
func (c *Code) DecodeWithin(word []byte, limit int) (message []byte, corrected int, err error) {
	mustHold(word, c.n)
	syndromes := c.syndromes(word)
	defer clear(syndromes)
	locator := c.field.Locator(syndromes)
	defer clear(locator)
	if limit = min(limit, c.t); len(locator)-1 > limit {
		return nil, 0, ErrTooManyErrors
	}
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
	if len(wrong) != len(locator)-1 || corrected > limit {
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

// syndromes evaluates word at α, α², …, α^2t, by Horner's rule over its bytes.
func (c *Code) syndromes(word []byte) []gf.Element {
	s := make([]gf.Element, 2*c.t)
	last := (c.cyclic - 1) / 8
	top := word[last] & (0xff >> (7 - (c.cyclic-1)%8)) // without any parity bit
	var values [256]gf.Element                         // of each byte, as a polynomial
	for j := 1; j <= len(s); j++ {
		if j%2 == 0 {
			s[j-1] = c.field.Mul(s[j/2-1], s[j/2-1])
			continue
		}
		for b := range 8 {
			power := c.field.Exp(b * j)
			for low, v := range values[:1<<b] {
				values[1<<b+low] = v ^ power
			}
		}
		sum, step := values[top], c.field.Exp(8*j)
		for i := last - 1; i >= 0; i-- {
			sum = c.field.Mul(sum, step) ^ values[word[i]]
		}
		s[j-1] = sum
	}
	return s
}
