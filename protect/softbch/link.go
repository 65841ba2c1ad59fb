package softbch

import (
	"math"
	"slices"

	"keyprint/internal/vec"
	"keyprint/protect"
)

// core returns the lock behind any of its views.
func (l *lock) core() *lock { return l }

// Link compares the masked coordinates if the seeds are unknown. With them, it
// compares the magnitudes that each record expects of the other: the squares of
// one template's coordinates under two rotations correlate through the squares of
// the rotation between them. Records of unlike lengths are told apart at once.
//
// It is a cheap attack. One who has the seeds and tries every message gets both templates.
func (l *lock) Link(other protect.Lock, keys bool) float32 {
	o := other.(interface{ core() *lock }).core()
	n := len(l.masked)
	switch {
	case len(o.masked) != n:
		return 0
	case !keys:
		return vec.Dot(l.masked, o.masked)
	}
	t := newTurner(n)
	defer t.wipe()
	var sum float32
	for first := 0; first < n; first += lanes {
		clear(t.turned)
		for lane := range min(lanes, n-first) {
			t.turned[first+lane][lane] = 1
		}
		o.turn.Undo(t.plain, t.turned)
		l.turn.Apply(t.turned, t.plain)
		var sums [2][lanes]float32
		energies(&sums, t.turned, l.contrast)
		for lane := range min(lanes, n-first) {
			sum += o.contrast[first+lane] * sums[1][lane]
		}
	}
	return sum / float32(n)
}

// Alone wipes the parts, and returns the whole for one who only links it. The caller wipes that.
func (f *Fused) Alone() protect.Search {
	for _, part := range f.parts {
		part.Wipe()
	}
	return f.whole
}

// blocksPerDeviation turns a difference in length into the units of the other evidence.
const blocksPerDeviation = 4

// Link, with the seeds, adds up three clues, each in about standard deviations:
// the squares within each block, as a whole lock has them; the blocks' energies,
// which no rotation changes; and the records' lengths. It takes the blocks in
// order, and so leaves out a finger's alignment aid, which links records whatever the key.
func (g guide) Link(other protect.Lock, keys bool) float32 {
	o, ok := other.(guide)
	if !keys || !ok {
		return g.lock.Link(other, keys)
	}
	blocks := min(len(g.lengths), len(o.lengths))
	between := vec.NewMatrix(BlockSize, BlockSize)
	defer clear(between.Data)
	var ours, theirs [BlockSize]float32
	defer func() { clear(ours[:]); clear(theirs[:]) }()
	var squares float32
	for b := range blocks {
		vec.MulT(between, g.turnOf(b), o.turnOf(b))
		for i, x := range between.Data {
			between.Data[i] = x * x
		}
		standardise(append(ours[:0], g.contrast[b*BlockSize:][:BlockSize]...))
		standardise(append(theirs[:0], o.contrast[b*BlockSize:][:BlockSize]...))
		for i, c := range ours {
			squares += c * vec.Dot(between.Row(i), theirs[:])
		}
	}
	a, b := standardise(slices.Clone(g.lengths[:blocks])), standardise(slices.Clone(o.lengths[:blocks]))
	defer func() { clear(a); clear(b) }()
	// For strangers each block adds a variance of about 2 to the squares, and of 1 to the energies.
	evidence := (squares/math.Sqrt2 + vec.Dot(a, b)) / float32(math.Sqrt(float64(blocks)))
	return evidence - float32(len(g.lengths)+len(o.lengths)-2*blocks)/blocksPerDeviation
}

func (g guide) turnOf(block int) vec.Matrix {
	const size = BlockSize * BlockSize
	return vec.Matrix{Rows: BlockSize, Cols: BlockSize, Data: g.turns.Data[block*size:][:size]}
}

// standardise gives v a mean of zero and, unless its values are all equal, a variance of one.
func standardise(v []float32) []float32 {
	var sum float32
	for _, x := range v {
		sum += x
	}
	for i := range v {
		v[i] -= sum / float32(len(v))
	}
	scale := float32(1 / math.Sqrt(float64(vec.Dot(v, v))/float64(len(v))+1e-6))
	for i := range v {
		v[i] *= scale
	}
	return v
}
