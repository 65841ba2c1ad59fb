package main

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"keyprint/internal/vec"
	"keyprint/protect/softbch"
)

const (
	blockSize = softbch.BlockSize
	// alike is how many of the readings that fit a block's magnitudes are kept.
	alike = 256
	// maxPieces already cost up to 2^32 decodings.
	maxPieces = 32
	// sharpness is that of a likeness at a cosine near 0.6. From 25 to 40 did best, and 70 worse.
	sharpness = 32
)

// A lexicon collects other people's readings of a record's blocks. It knows what no
// covariance does: that a block holds few minutiae, and what one looks like.
type lexicon struct {
	*held
	mean  []float32 // of all readings, which is what the aid predicts
	words [][]word
	bar   []float32
	mu    sync.Mutex
}

// A word is a reading, turned and at unit length, and how well its magnitudes fit.
type word struct {
	values [blockSize]float32
	fit    float32
}

func newLexicon(h *held) *lexicon {
	blocks := len(h.sizes) / blockSize
	return &lexicon{held: h, mean: make([]float32, len(h.sizes)), words: make([][]word, blocks), bar: make([]float32, blocks)}
}

func (l *lexicon) shape(block int) []float32 {
	shape := slices.Clone(l.sizes[block*blockSize:][:blockSize])
	vec.Normalize(shape)
	return shape
}

func (l *lexicon) add(block int, readings vec.Matrix) {
	first, shape := block*blockSize, l.shape(block)
	var turn vec.Matrix
	for i := range blockSize {
		push(&turn, l.turn.Row(first + i)[first:][:blockSize])
	}
	turned := times(readings, turn)
	sizes := slices.Clone(turned.Data)
	vec.Abs(sizes)
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range turned.Rows {
		v := turned.Row(i)
		vec.AddScaled(l.mean[first:][:blockSize], 1, v)
		length := float32(math.Sqrt(float64(vec.Dot(v, v)))) + 1e-9
		if fit := vec.Dot(sizes[i*blockSize:][:blockSize], shape) / length; fit > l.bar[block] {
			vec.Normalize(v)
			l.words[block] = append(l.words[block], word{[blockSize]float32(v), fit})
		}
	}
	if words := l.words[block]; len(words) > 2*alike {
		slices.SortFunc(words, func(a, b word) int { return cmp.Compare(b.fit, a.fit) })
		l.words[block], l.bar[block] = words[:alike], words[alike].fit
	}
}

// believe takes each block for a noisy copy of one word. Magnitudes cannot tell a word from its
// opposite, so they couple signs only in pairs. It also returns each block's expected values, the surest first.
func (l *lexicon) believe() (belief, []piece) {
	n := len(l.sizes)
	b := belief{field: make([]float32, n), coupling: vec.NewMatrix(n, n), probes: row(l.mean)}
	standardise(l.mean)
	for i, size := range l.sizes {
		b.field[i] = 0.05 * size * l.mean[i]
	}
	pieces := make([]piece, len(l.words))
	for block, words := range l.words {
		first, shape := block*blockSize, l.shape(block)
		weights, signs := make([]float64, len(words)), vec.NewMatrix(len(words), blockSize)
		p := piece{first: first, values: make([]float32, blockSize), evidence: 1}
		for w := range words {
			weights[w] = 1
			for i, x := range words[w].values {
				weights[w] *= math.Cosh(float64(sharpness * shape[i] * x))
				signs.Row(w)[i] = tanh(sharpness * shape[i] * x)
			}
			p.evidence += weights[w]
		}
		for w, weight := range weights {
			share, s := float32(weight/p.evidence), signs.Row(w)
			vec.AddScaled(p.values, share*tanh(vec.Dot(s, signs.Row(slices.Index(weights, slices.Max(weights))))/4), s)
			for i := range s {
				vec.AddScaled(b.coupling.Row(first + i)[first:][:blockSize], s[i]*share, s)
				b.coupling.Row(first + i)[first+i] = 0
			}
		}
		for i := range p.values {
			p.values[i] *= l.sizes[first+i]
		}
		if vec.Dot(p.values, l.mean[first:][:blockSize]) < 0 {
			vec.AddScaled(p.values, -2, p.values)
		}
		pieces[block] = p
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(b.evidence, a.evidence) })
	return b, pieces
}

// A piece is an estimate of one block, which may be the opposite of the truth.
type piece struct {
	first    int
	values   []float32
	evidence float64
}

// assemble returns how many decodings open the record, or +Inf. One takes the surest pieces and tries
// each way of negating some, the fewest first. This decodes only the right way, and counts those before it.
func assemble(h *held, pieces []piece) (decodings, cosine float64) {
	estimate, negated := make([]float32, len(h.sizes)), 0
	decodings = math.Inf(1)
	for i, p := range pieces {
		sign := float32(1)
		if vec.Dot(p.values, h.truth[p.first:][:blockSize]) < 0 {
			sign, negated = -1, negated+1
		}
		vec.AddScaled(estimate[p.first:][:blockSize], sign, p.values)
		if i%2 == 1 && i < maxPieces && math.IsInf(decodings, 1) && h.opens(times(row(estimate), h.back), 1) {
			decodings = 0
			for j := range negated + 1 {
				decodings += choose(i+1, j)
			}
		}
	}
	return decodings, cosineOf(estimate, h.truth)
}
