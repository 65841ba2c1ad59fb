package softbch

import (
	"math"
	"sync"

	"keyprint/internal/vec"
	"keyprint/protect"
)

// The log-likelihood ratio is taken as gain × (the magnitudes' centred product −
// bias × that of their lengths). Both were chosen on fingerprints, whose
// blocks match at a cosine near 0.7.
const gain, bias = 1.1, 0.07

// A guide implements protect.Guide.
type guide struct {
	*lock
	// turns holds each block's rotation as a square matrix, one below another.
	turns vec.Matrix
	// shapes holds each block's magnitudes, less their mean, and lengths the blocks' lengths.
	shapes  vec.Matrix
	lengths []float32
}

var _ protect.Guide = guide{}

func newGuide(l *lock) guide {
	n := len(l.masked)
	g := guide{l, vec.NewMatrix(n, BlockSize), vec.NewMatrix(n/BlockSize, BlockSize), make([]float32, n/BlockSize)}
	t := newTurner(n)
	defer t.wipe()
	for first := 0; first < BlockSize; first += lanes {
		clear(t.plain)
		for start := first; start < n; start += BlockSize {
			for lane := range lanes {
				t.plain[start+lane][lane] = 1
			}
		}
		l.turn.Apply(t.turned, t.plain)
		for i := range n {
			copy(g.turns.Row(i)[first:], t.turned[i][:])
		}
	}
	vec.AddScaled(g.shapes.Data, float32(math.Sqrt(float64(n))), l.masked)
	vec.Abs(g.shapes.Data)
	for b := range g.lengths {
		shape := g.shapes.Row(b)
		g.lengths[b] = float32(math.Sqrt(float64(vec.Dot(shape, shape))))
		var mean float32
		for _, m := range shape {
			mean += m / BlockSize
		}
		for i := range shape {
			shape[i] -= mean
		}
	}
	return g
}

func (g guide) Dimensions() int { return len(g.masked) }

var spare = sync.Pool{New: func() any { return new([]float32) }}

func (g guide) Support(block int, readings vec.Matrix, support []float32) {
	buffer := spare.Get().(*[]float32)
	defer spare.Put(buffer)
	if len(*buffer) < len(readings.Data) {
		*buffer = make([]float32, len(readings.Data))
	}
	turned := vec.Matrix{Rows: readings.Rows, Cols: BlockSize, Data: (*buffer)[:len(readings.Data)]}
	defer clear(turned.Data)
	vec.MulT(turned, readings, vec.Matrix{Rows: BlockSize, Cols: BlockSize, Data: g.turns.Data[block*BlockSize*BlockSize:]})
	vec.Abs(turned.Data)
	for i := range support {
		row := turned.Row(i)
		support[i] = gain * (vec.Dot(row, g.shapes.Row(block)) - bias*g.lengths[block]*float32(math.Sqrt(float64(vec.Dot(row, row)))))
	}
}

func (g guide) Wipe() {
	g.lock.Wipe()
	clear(g.turns.Data)
	clear(g.shapes.Data)
	clear(g.lengths)
}
