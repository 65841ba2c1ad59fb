// Package rotation turns vectors by a random orthonormal matrix that a seed
// fixes, in n log n steps and with the same bits on every processor. It knows no scheme.
package rotation

import (
	"crypto/sha3"
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	rounds = 3
	// Lanes is how many vectors are turned at once: an AVX2 register of float32.
	Lanes = 8
)

// A Batch holds several vectors side by side: [i][l] is coordinate i of vector l.
type Batch [][Lanes]float32

// A move fills one coordinate with a multiple of another.
type move struct {
	from   uint32
	factor float32 // a random sign, and the scale that makes the Hadamard block orthonormal
}

// A Rotation is rounds of a signed permutation followed by Hadamard transforms,
// one for each power of two in the block. It mixes no two blocks. docs/scheme.md specifies it.
type Rotation struct {
	rounds [rounds][]move
	// sizes are those of the Hadamard transforms, in order.
	sizes []int
}

// New returns the rotation of n dimensions, fewer than 65,536, for a scheme's
// label and a seed. It takes n as the block, or a power of two that divides it.
func New(label string, seed []byte, n, block int) Rotation {
	shake := sha3.NewSHAKE128()
	_, _ = shake.Write(append([]byte(label), byte(n), byte(n>>8))) // never fails
	_, _ = shake.Write(seed)
	defer shake.Reset()
	stream := make([]byte, 4*n)
	defer clear(stream)
	var r Rotation
	for left := n; left > 0; left -= r.sizes[len(r.sizes)-1] {
		r.sizes = append(r.sizes, 1<<(bits.Len(uint(min(left, block)))-1))
	}
	for round := range r.rounds {
		_, _ = shake.Read(stream)
		moves := make([]move, n)
		for i := range moves {
			// The bias of the remainder is below n/2^31.
			j := i - i%block + int(binary.LittleEndian.Uint32(stream[4*i:])>>1)%(i%block+1)
			moves[i].from = moves[j].from
			moves[j].from = uint32(i)
		}
		for start, size := range r.transforms {
			scale := float32(1 / math.Sqrt(float64(size)))
			for i := start; i < start+size; i++ {
				moves[i].factor = scale * (1 - 2*float32(stream[4*i]&1))
			}
		}
		r.rounds[round] = moves
	}
	return r
}

// transforms yields the start and size of each Hadamard transform.
func (r *Rotation) transforms(yield func(start, size int) bool) {
	start := 0
	for _, size := range r.sizes {
		if !yield(start, size) {
			return
		}
		start += size
	}
}

// Empty returns a rotation of nothing, with room to Extend it to n dimensions: growing would leave copies.
func Empty(n int) (r Rotation) {
	for round := range r.rounds {
		r.rounds[round] = make([]move, 0, n)
	}
	return r
}

// Extend makes r also turn further coordinates, as next does.
func (r *Rotation) Extend(next Rotation) {
	for round, moves := range next.rounds {
		first := uint32(len(r.rounds[round]))
		for _, m := range moves {
			r.rounds[round] = append(r.rounds[round], move{first + m.from, m.factor})
		}
	}
	r.sizes = append(r.sizes, next.sizes...)
}

// Apply sets dst to src, turned, and overwrites src. It relies on the number of
// rounds being odd.
func (r *Rotation) Apply(dst, src Batch) {
	for _, moves := range r.rounds {
		permute(dst, src, moves)
		for start, size := range r.transforms {
			hadamard(dst[start : start+size])
		}
		dst, src = src, dst
	}
}

// Undo is the inverse of Apply.
func (r *Rotation) Undo(dst, src Batch) {
	for round := len(r.rounds) - 1; round >= 0; round-- {
		for start, size := range r.transforms {
			hadamard(src[start : start+size])
		}
		for i, m := range r.rounds[round] {
			for l, x := range &src[i] {
				dst[m.from][l] = m.factor * x
			}
		}
		dst, src = src, dst
	}
}

// Wipe erases the rotation, which then turns everything to zero.
func (r *Rotation) Wipe() {
	for _, moves := range r.rounds {
		clear(moves)
	}
}
