// Package commit is the fuzzy commitment of the scheme cnn-bch: one BCH codeword,
// added to the signs of each of a few templates. It has no key, so it does not
// hide that two commitments are of one finger. docs/cnn-bch.md gives the format.
package commit

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"slices"

	"keyprint/protect"
	"keyprint/protect/bch"
)

const (
	// Length is that of a template, and of a codeword in bits.
	Length = 2047
	// MaxTemplates share one message.
	MaxTemplates = 5

	version, headerSize = 1, 2
	wordSize            = (Length + 7) / 8
)

// A Scheme is named by its message's length in bits.
type Scheme byte

// The paper's two codes, which correct 365 and 341 errors.
const (
	Short Scheme = 133
	Long  Scheme = 199
)

// Gated implements protect.Scheme.
func (Scheme) Gated() bool { return false }

// Bind implements protect.Scheme, for templates that lie end to end.
func (s Scheme) Bind(template []float32, messageBits int, rand io.Reader) (helper, message []byte, err error) {
	code, err := bch.New(Length, int(s))
	if err != nil {
		return nil, nil, err
	}
	if messageBits > code.K() {
		return nil, nil, fmt.Errorf("%v cannot hide %d bits", code, messageBits)
	}
	if !holds(len(template), Length) {
		return nil, nil, fmt.Errorf("%d values are not from 1 to %d templates of %d", len(template), MaxTemplates, Length)
	}
	message = make([]byte, (code.K()+7)/8)
	if _, err := io.ReadFull(rand, message); err != nil {
		clear(message)
		return nil, nil, fmt.Errorf("cannot draw a message: %w", err)
	}
	message[len(message)-1] &= 0xff >> (8*len(message) - code.K())
	codeword := code.Encode(message)
	defer clear(codeword)
	helper = make([]byte, headerSize+len(template)/Length*wordSize)
	helper[0], helper[1] = version, byte(s)
	for i := range len(template) / Length {
		word := helper[headerSize+i*wordSize:][:wordSize]
		signs(word, template[i*Length:][:Length])
		subtle.XORBytes(word, word, codeword)
	}
	return helper, message, nil
}

// Parse implements protect.Scheme.
func (s Scheme) Parse(helper []byte) (protect.Lock, error) {
	if !holds(len(helper)-headerSize, wordSize) || helper[0] != version || helper[1] != byte(s) {
		return nil, errors.New("the helper data is damaged, or of another scheme or release: enrol again")
	}
	code, err := bch.New(Length, int(s))
	if err != nil {
		return nil, err
	}
	l := &lock{code: code, commitments: slices.Collect(slices.Chunk(slices.Clone(helper[headerSize:]), wordSize))}
	for _, word := range l.commitments {
		word[wordSize-1] &= 0x7f // the spare bit
	}
	return l, nil
}

func holds(total, each int) bool { return total > 0 && total%each == 0 && total/each <= MaxTemplates }

// signs sets a bit of word for each positive value.
func signs(word []byte, values []float32) {
	clear(word)
	for i, v := range values {
		var positive byte
		if v > 0 {
			positive = 1
		}
		word[i/8] |= positive << (i % 8)
	}
}
