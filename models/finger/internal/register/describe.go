package register

import (
	_ "embed" // for the whitening
	"math"
	"sync"

	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// Neighbouring sites are more alike along the ridges than across them, so each
// grain has a whitening of its own: eight directions, and ridges that curve sharply.
const (
	Grains = 9
	curved = Grains - 1
)

func grainOf(flow complex64) int {
	if ridge.Abs(flow) < 0.8 {
		return curved
	}
	return int(ridge.Angle(flow)/(2*math.Pi)*curved+curved+0.5) % curved
}

// packedWhitening holds a square matrix for each grain, one below another.
//
//go:embed whitening.bin
var packedWhitening []byte

var whitening = sync.OnceValue(func() []float32 {
	all, err := vec.UnpackAffine(packedWhitening)
	if err != nil {
		panic(err) // it is part of the program
	}
	return all.Weights.Data
})

func (b *block) whiten(dst, src vec.Matrix) {
	const size = BlockSize * BlockSize
	vec.MulT(dst, src, vec.Matrix{Rows: BlockSize, Cols: BlockSize, Data: whitening()[b.grain*size:][:size]})
}

// read fills dst with a block's values before whitening.
func (b *block) read(dst []float32, m *ridge.Map, w *Warp) {
	back := ridge.Conj(w.pose.turn())
	for s, across := range b.across {
		c := m.At(w.at(ridge.Point(b.site(s)))).Turned(back)
		dst[2*s], dst[2*s+1] = ridge.Dot(c.Spiral, across), ridge.Dot(c.Bend, across)
	}
}

// Describe fills dst with the blocks' values, as the print shows them through a warp.
func (l *Layout) Describe(dst []float32, m *ridge.Map, w *Warp) {
	plain := vec.NewMatrix(1, BlockSize)
	defer clear(plain.Data)
	for n := range l.blocks {
		l.blocks[n].read(plain.Data, m, w)
		l.blocks[n].whiten(vec.Matrix{Rows: 1, Cols: BlockSize, Data: dst[n*BlockSize:][:BlockSize]}, plain)
	}
}

// Sample shows each block of a print before whitening, at every offset of the sites, for fitting.
func Sample(m *ridge.Map, show func(grain int, values []float32)) {
	l, origin := cut(m)
	values := make([]float32, BlockSize)
	for offset := range sitePitch * sitePitch {
		w := l.place(rigid(1, 0, origin+ridge.Point(offset%sitePitch-1, offset/sitePitch-1)))
		for n := range l.blocks {
			l.blocks[n].read(values, m, w)
			show(l.blocks[n].grain, values)
		}
	}
}
