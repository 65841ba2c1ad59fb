// Package protect turns a feature vector into helper data that hides a random
// message, and a close enough vector back into that message. Its packages are
// pure Go: they do no I/O and know nothing of sensors, users or the TPM.
package protect

import (
	"io"

	"keyprint/internal/vec"
)

// A Scheme is one way to protect a template.
type Scheme interface {
	// Bind draws a key, and then a message of at least messageBits bits, from
	// rand, and hides the message under the template that the scheme's model
	// made. The caller wipes both results.
	Bind(template []float32, messageBits int, rand io.Reader) (helper, message []byte, err error)
	// Parse prepares helper data that Bind made. Any other input gives an
	// error or a Lock that nothing opens, never a panic.
	Parse(helper []byte) (Lock, error)
	// Gated means that the helper data holds the message openly, and hands it over on a verdict.
	Gated() bool
}

// A Lock is parsed helper data. Its methods, apart from Wipe, may run concurrently.
// Each row of candidates is one alignment of one sample.
type Lock interface {
	// Release returns the message only if confirm accepts it and Score is at
	// least threshold; otherwise it returns nil. Calls to confirm never overlap.
	Release(candidates vec.Matrix, threshold float32, confirm func(message []byte) bool) []byte
	// Score says how near the best candidate is, from -1 to 1, to one who knows the message.
	Score(candidates vec.Matrix, message []byte) float32
	// Link says how alike this and another lock of its scheme look, with neither
	// message. Without keys it is the scheme's own comparison of the two protected
	// templates as they are, in Score's units. With keys it is the best statistic
	// known to one who has stolen both, in any units.
	Link(other Lock, keys bool) float32
	// Wipe erases the lock's memory.
	Wipe()
}

// A Keyed lock's score compares codes: what its key makes of a sample. One code
// serves every lock with that key.
type Keyed interface {
	Lock
	Code(candidates vec.Matrix) []uint16
	Compare(code []uint16) float32
}

// A Search is a Lock of a whitened unit vector, whose Score is a cosine, and
// whose Release searches for the message.
type Search interface {
	Lock
	// Hurried returns a view of the lock whose Release does only that share of
	// the work, from 0 to 1. It opens to nothing that the lock would refuse.
	Hurried(share float64) Lock
	// Template returns the enrolled unit vector, as exactly as the helper data
	// and its message give it back. The caller wipes it.
	Template(message []byte) []float32
}

// A Guide is a Search that can tell, with no message, which of several readings
// of one block of the template is the likeliest. A sample can then be aligned
// piece by piece.
type Guide interface {
	Search
	// Dimensions is the template's length.
	Dimensions() int
	// Support sets each of support to the log-likelihood ratio that the same row
	// of readings is that block. Their values have unit variance, or less where they are unsure.
	Support(block int, readings vec.Matrix, support []float32)
}
