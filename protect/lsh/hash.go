package lsh

import (
	"math"
	"slices"

	"keyprint/internal/vec"
	"keyprint/protect/internal/gate"
	"keyprint/protect/internal/rotation"
)

const (
	// perTurn is how many hashes one rotation's coordinates give.
	perTurn = hashes / turns
	turns   = 5
	// bandwidth is each notch's width at -3 dB, as a share of the Nyquist frequency.
	bandwidth = 0.02
)

// A key is a seed for the projections. Its first byte also picks the comb's order.
type key [16]byte

// comb runs the notch filter b(1 - z^-m)/(1 - αz^-m), of order 6, 8, 10 or 12, along src.
func (k *key) comb(dst, src []float32) {
	m := 6 + 2*int(k[0]%4)
	beta := math.Tan(float64(m) * bandwidth * math.Pi / 4)
	b, alpha := float32(1/(1+beta)), float32((1-beta)/(1+beta))
	for i, x := range src {
		if dst[i] = b * x; i >= m {
			dst[i] += alpha*dst[i-m] - b*src[i-m]
		}
	}
}

// A hasher stands in for hashes×choices Gaussian vectors: each coordinate of a
// randomly turned vector is as good as its projection on one.
type hasher struct {
	key   *key
	turns [turns]rotation.Rotation
}

func newHasher(k *key) *hasher {
	h := &hasher{key: k}
	for i := range h.turns {
		h.turns[i] = rotation.New("keyprint lsh 1 rotation "+string(rune('0'+i)), k[:], Dimensions, Dimensions)
	}
	return h
}

// code returns the hashes of each usable row, end to end.
func (h *hasher) code(rows vec.Matrix) []uint16 {
	var usable [][]float32
	for i := range rows.Rows {
		if rows.Cols == Dimensions && gate.Usable(rows.Row(i)) {
			usable = append(usable, rows.Row(i))
		}
	}
	code := make([]uint16, len(usable)*hashes)
	scratch, combed := make(rotation.Batch, 3*Dimensions), make([]float32, Dimensions)
	defer clear(scratch)
	defer clear(combed)
	plain, spent, turned := scratch[:Dimensions], scratch[Dimensions:2*Dimensions], scratch[2*Dimensions:]
	rest := code
	for group := range slices.Chunk(usable, rotation.Lanes) {
		for lane, row := range group {
			h.key.comb(combed, row)
			for i, x := range combed {
				plain[i][lane] = x
			}
		}
		for t := range h.turns {
			copy(spent, plain)
			h.turns[t].Apply(turned, spent)
			for i := range perTurn {
				for lane := range group {
					rest[lane*hashes+t*perTurn+i] = largest(turned[i*choices:][:choices], lane)
				}
			}
		}
		rest = rest[len(group)*hashes:]
	}
	return code
}

func largest(b rotation.Batch, lane int) uint16 {
	// Positive floats order as their bits do, and integers compare without a branch.
	var best int64
	for i := range b {
		best = max(best, int64(int32(math.Float32bits(b[i][lane])))<<8|int64(i))
	}
	return uint16(best & 0xff)
}

// estimate returns the unit vector that best explains a code: the sum of the
// projections that won, taken back through the comb.
func (h *hasher) estimate(code []uint16) []float32 {
	scratch, sum := make(rotation.Batch, 2*Dimensions), make([]float32, Dimensions)
	defer clear(scratch)
	defer clear(sum)
	winners, back := scratch[:Dimensions], scratch[Dimensions:]
	for t := range h.turns {
		clear(winners)
		for i, index := range code[t*perTurn:][:perTurn] {
			winners[i*choices+int(index)][0] = 1
		}
		h.turns[t].Undo(back, winners)
		for i := range back {
			sum[i] += back[i][0]
		}
	}
	// A filter's transpose is the same filter, run backwards.
	estimate := make([]float32, Dimensions)
	slices.Reverse(sum)
	h.key.comb(estimate, sum)
	slices.Reverse(estimate)
	vec.Normalize(estimate)
	return estimate
}

func (h *hasher) wipe() {
	for i := range h.turns {
		h.turns[i].Wipe()
	}
}
