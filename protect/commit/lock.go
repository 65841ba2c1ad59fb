package commit

import (
	"crypto/subtle"
	"iter"
	"math/bits"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/bch"
)

type lock struct {
	code        *bch.Code
	commitments [][]byte
}

// Agreement is the score of two words that differ in that many bits: the cosine of their signs.
func Agreement(errors int) float32 { return 1 - 2*float32(errors)/Length }

// words yields each candidate's signs added to each commitment. A word lasts until the next.
func (l *lock) words(candidates vec.Matrix) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if candidates.Cols != Length {
			return
		}
		probe, word := make([]byte, wordSize), make([]byte, wordSize)
		defer clear(probe)
		defer clear(word)
		for row := range candidates.Rows {
			signs(probe, candidates.Row(row))
			for _, commitment := range l.commitments {
				if subtle.XORBytes(word, probe, commitment); !yield(word) {
					return
				}
			}
		}
	}
}

// Release implements protect.Lock. No threshold reaches beyond the code's radius.
func (l *lock) Release(candidates vec.Matrix, threshold float32, confirm func(message []byte) bool) []byte {
	limit := l.code.T()
	for limit >= 0 && !(Agreement(limit) >= threshold) {
		limit--
	}
	for word := range l.words(candidates) {
		message, _, err := l.code.DecodeWithin(word, limit)
		if err == nil && confirm(message) {
			return message
		}
		clear(message)
	}
	return nil
}

// Score implements protect.Lock.
func (l *lock) Score(candidates vec.Matrix, message []byte) float32 {
	if len(message) != (l.code.K()+7)/8 {
		return -1
	}
	codeword := l.code.Encode(message)
	defer clear(codeword)
	least := Length
	for word := range l.words(candidates) {
		differing := 0
		for i, b := range word {
			differing += bits.OnesCount8(b ^ codeword[i])
		}
		least = min(least, differing)
	}
	return Agreement(least)
}

// Link implements protect.Lock with the decodability attack, which needs no key.
// The sum of two commitments is a codeword plus the bits in which their templates
// differ, so it decodes if they are near, and shows how near. Otherwise the result is 0.
func (l *lock) Link(other protect.Lock, _ bool) (best float32) {
	o, ok := other.(*lock)
	if !ok {
		return 0
	}
	code := l.code
	if o.code.K() > code.K() { // the larger code contains the smaller
		code = o.code
	}
	sum := make([]byte, wordSize)
	defer clear(sum)
	for _, a := range l.commitments {
		for _, b := range o.commitments {
			subtle.XORBytes(sum, a, b)
			if difference, differing, err := code.Decode(sum); err == nil {
				clear(difference)
				best = max(best, Agreement(differing))
			}
		}
	}
	return best
}

// Wipe implements protect.Lock.
func (l *lock) Wipe() {
	for _, word := range l.commitments {
		clear(word)
	}
}
