package softbch

import (
	"crypto/sha3"
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	seedSize       = 16
	rotationRounds = 3
	rotationLabel  = "keyprint softbch 1 rotation"
	// lanes is how many vectors are turned at once: an AVX2 register of float32.
	lanes = 8
)

// A batch holds several vectors side by side: batch[i][l] is coordinate i of vector l.
type batch [][lanes]float32

// A move fills one coordinate with a multiple of another.
type move struct {
	from   uint32
	factor float32 // a random sign, and the scale that makes the Hadamard block orthonormal
}

// A rotation is rounds of a signed permutation followed by Hadamard transforms,
// one for each power of two in the block. It mixes no two blocks. docs/scheme.md specifies it.
type rotation struct {
	rounds [rotationRounds][]move
	block  int
}

// newRotation takes n as the block, or a power of two that divides it.
func newRotation(seed []byte, n, block int) rotation {
	shake := sha3.NewSHAKE128()
	_, _ = shake.Write(append([]byte(rotationLabel), byte(n), byte(n>>8))) // never fails
	_, _ = shake.Write(seed)
	defer shake.Reset()
	stream := make([]byte, 4*n)
	defer clear(stream)
	r := rotation{block: block}
	for round := range r.rounds {
		_, _ = shake.Read(stream)
		moves := make([]move, n)
		for i := range moves {
			// The bias of the remainder is below 2^-19.
			j := i - i%block + int(binary.LittleEndian.Uint32(stream[4*i:])>>1)%(i%block+1)
			moves[i].from = moves[j].from
			moves[j].from = uint32(i)
		}
		for start, size := range r.transforms(n) {
			scale := float32(1 / math.Sqrt(float64(size)))
			for i := start; i < start+size; i++ {
				moves[i].factor = scale * sign(stream[4*i]&1)
			}
		}
		r.rounds[round] = moves
	}
	return r
}

// sign maps bit 0 to +1 and bit 1 to -1.
func sign(bit byte) float32 { return 1 - 2*float32(bit) }

// transforms yields the start and size of each Hadamard transform, largest first.
func (r *rotation) transforms(n int) func(yield func(start, size int) bool) {
	return func(yield func(start, size int) bool) {
		for start := 0; start < n; {
			size := 1 << (bits.Len(uint(min(n-start, r.block))) - 1)
			if !yield(start, size) {
				return
			}
			start += size
		}
	}
}

// apply sets dst to src, turned, and overwrites src. It relies on the number of
// rounds being odd.
func (r *rotation) apply(dst, src batch) {
	for _, moves := range r.rounds {
		permute(dst, src, moves)
		for start, size := range r.transforms(len(dst)) {
			hadamard(dst[start : start+size])
		}
		dst, src = src, dst
	}
}

// undo is the inverse of apply.
func (r *rotation) undo(dst, src batch) {
	for round := len(r.rounds) - 1; round >= 0; round-- {
		for start, size := range r.transforms(len(src)) {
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

func (r *rotation) wipe() {
	for _, moves := range r.rounds {
		clear(moves)
	}
}
