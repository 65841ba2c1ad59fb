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
	// Bind draws a message of at least messageBits bits from rand and hides it
	// under template, a whitened unit vector. The caller wipes both results.
	Bind(template []float32, messageBits int, rand io.Reader) (helper, message []byte, err error)

	// Parse prepares helper data that Bind made. Any other input gives an
	// error or a Lock that nothing opens, never a panic.
	Parse(helper []byte) (Lock, error)
}

// A Lock is parsed helper data. Its methods, apart from Wipe, may run concurrently.
type Lock interface {
	// Release looks for the message with each row of candidates, the unit
	// vectors of one sample's alignments. It returns a message only if confirm
	// accepts it and the cosine between Template(message) and a candidate is at
	// least threshold; otherwise it returns nil. Calls to confirm never overlap.
	Release(candidates vec.Matrix, threshold float32, confirm func(message []byte) bool) []byte

	// Hurried returns a view of the lock whose Release does only that share of
	// the work, from 0 to 1. It opens to nothing that the lock would refuse.
	Hurried(share float64) Lock

	// Template returns the enrolled unit vector, as exactly as the helper data
	// and its message give it back. The caller wipes it.
	Template(message []byte) []float32

	// Wipe erases the lock's memory.
	Wipe()
}

// A Guide is a Lock that can tell, with no message, which of several readings
// of one block of the template is the likeliest. A sample can then be aligned
// piece by piece.
type Guide interface {
	Lock
	// Dimensions is the template's length.
	Dimensions() int
	// Support sets each of support to the log-likelihood ratio that the same row
	// of readings is that block. Their values have unit variance, or less where they are unsure.
	Support(block int, readings vec.Matrix, support []float32)
}
