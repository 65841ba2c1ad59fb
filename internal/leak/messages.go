package main

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"keyprint/internal/vec"
)

const (
	// maxExact bits take 64 MB to rank.
	maxExact = 24
	drawn    = 1000
)

// rank returns how many messages are at least as likely as the true one.
func rank(h *held, b belief, rng *rand.Rand) float64 {
	if h.code.K() <= maxExact {
		return exactRank(h, b)
	}
	return sampledRank(h, b, rng)
}

// exactRank scores every message at once. Each sign, and each product of two, is
// a parity of the message, so the scores are a Walsh-Hadamard transform of the belief.
func exactRank(h *held, b belief) (rank float64) {
	k := h.code.K()
	parities := make([]uint32, len(h.sizes))
	for bit := range k {
		word := h.code.Encode(binary.LittleEndian.AppendUint32(nil, 1<<bit)[:len(h.message)])
		for i := range parities {
			parities[i] |= uint32(word[i/8]>>(i%8)&1) << bit
		}
	}
	scores := make([]float32, 1<<k)
	for i, p := range parities {
		sign := h.masked[i] / h.sizes[i]
		scores[p] += b.field[i] * sign
		for j, q := range parities[:i] {
			scores[p^q] += b.coupling.Row(i)[j] * sign * h.masked[j] / h.sizes[j]
		}
	}
	for half := 1; half < len(scores); half *= 2 {
		for start := 0; start < len(scores); start += 2 * half {
			low, high := scores[start:][:half], scores[start+half:][:half]
			for i, x := range low {
				low[i], high[i] = x+high[i], x-high[i]
			}
		}
	}
	var message [4]byte
	copy(message[:], h.message)
	truth := scores[binary.LittleEndian.Uint32(message[:])]
	for _, score := range scores {
		if score >= truth {
			rank++
		}
	}
	return rank
}

// sampledRank fits a gamma distribution to random messages' scores: to their mean and
// deviation, and to the skew that the belief implies, which so few would show too roughly.
func sampledRank(h *held, b belief, rng *rand.Rand) float64 {
	var signs vec.Matrix
	push(&signs, h.truth)
	message := make([]byte, len(h.message))
	for range drawn {
		for i := range message {
			message[i] = byte(rng.Uint32())
		}
		push(&signs, h.guess(message))
	}
	for i := range signs.Data {
		signs.Data[i] /= h.sizes[i%signs.Cols]
	}
	pulls, scores := times(signs, b.coupling), make([]float64, signs.Rows)
	for i := range scores {
		scores[i] = float64(vec.Dot(signs.Row(i), b.field) + vec.Dot(signs.Row(i), pulls.Row(i))/2)
	}
	mean, deviation := stat.MeanStdDev(scores[1:], nil)
	third := vec.Dot(times(b.coupling, b.coupling).Data, b.coupling.Data) + 3*vec.Dot(times(row(b.field), b.coupling).Data, b.field)
	shape := math.Pow(2/max(float64(third)/(deviation*deviation*deviation), 0.01), 2)
	beyond := mathext.GammaIncRegComp(shape, max(shape+(scores[0]-mean)/deviation*math.Sqrt(shape), 0))
	return 1 + math.Exp2(float64(h.code.K()))*beyond
}
