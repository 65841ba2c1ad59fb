// Package gate is what gated schemes share: a message that lies openly in the
// helper data, and is handed over on a verdict. It compares nothing itself.
package gate

import (
	"fmt"
	"io"
	"math"
	"slices"
)

// A Message is a gated enrolment's. Only the sealing of the record guards it.
type Message [Size]byte

// Size is a message's length in bytes.
const Size = 32

// Draw fills the message, which must have at least that many bits.
func (m *Message) Draw(bits int, rand io.Reader) error {
	if bits > 8*Size {
		return fmt.Errorf("a message has at most %d bits, not %d", 8*Size, bits)
	}
	if _, err := io.ReadFull(rand, m[:]); err != nil {
		return fmt.Errorf("cannot draw random bytes: %w", err)
	}
	return nil
}

// Release returns a copy of the message if the score reaches the threshold and
// confirm accepts it. A score of -1 means that there was nothing to compare.
func (m *Message) Release(score, threshold float32, confirm func([]byte) bool) []byte {
	if score > -1 && score >= threshold && confirm(m[:]) {
		return slices.Clone(m[:])
	}
	return nil
}

// Usable reports whether a vector is finite and not zero. Any other would get
// the same code under every key.
func Usable(v []float32) bool {
	var energy float64
	for _, x := range v {
		energy += float64(x) * float64(x)
	}
	return energy > 0 && energy < math.MaxFloat32
}
