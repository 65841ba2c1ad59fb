package register

import (
	"cmp"
	"slices"

	"keyprint/models/finger/internal/ridge"
)

const (
	// margin is how far a mosaic may grow beyond its first print: 8 mm.
	margin = 40
	// joining is the support that a print needs to join a mosaic. About one stranger's in a thousand has it.
	joining = 6
)

// A Mosaic is several prints of one finger, joined.
type Mosaic struct {
	*ridge.Map
	// Fits holds the likeness of each print after the first, from just before it joined.
	Fits []float32
}

// Join makes as few mosaics as it can of the prints, the one with the most first.
func Join(prints []*Probe) (mosaics []Mosaic) {
	// The print that fits the others best is the least stretched.
	left, support := slices.Clone(prints), map[*Probe]float32{}
	for i, p := range left {
		r := NewReference(p.Map)
		for _, other := range left[:i] {
			fit := ridge.Sqrt(max(r.Match(other).Support, 0))
			support[p], support[other] = support[p]+fit, support[other]+fit
		}
		r.Wipe()
	}
	slices.SortStableFunc(left, func(a, b *Probe) int { return cmp.Compare(support[b], support[a]) })

	for len(left) > 0 {
		canvas := newCanvas(left[0].Map)
		left = left[1:]
		mosaic := Mosaic{Map: canvas.mean()}
		for i := 0; i < len(left); i++ {
			r := NewReference(mosaic.Map)
			if w := r.Match(left[i]); w.Support >= joining {
				canvas.add(w.pull(left[i].Map, -r.origin, mosaic.W, mosaic.H))
				mosaic.Wipe()
				mosaic = Mosaic{canvas.mean(), append(mosaic.Fits, r.likeness(left[i].Map, w))}
				// Those that were passed over may reach the larger mosaic.
				left, i = slices.Delete(left, i, i+1), -1
			}
			r.Wipe()
		}
		canvas.wipe()
		mosaics = append(mosaics, mosaic)
	}
	slices.SortStableFunc(mosaics, func(a, b Mosaic) int { return len(b.Fits) - len(a.Fits) })
	return mosaics
}

// A canvas sums prints, whose values already carry their clarity.
type canvas struct {
	sum     *ridge.Map
	clarity []float32
}

func newCanvas(first *ridge.Map) *canvas {
	w, h := first.W+2*margin, first.H+2*margin
	c, placed := &canvas{ridge.NewMap(w, h), make([]float32, w*h)}, ridge.NewMap(w, h)
	for y := range first.H {
		copy(placed.Cells[(y+margin)*w+margin:], first.Cells[y*first.W:][:first.W])
	}
	c.add(placed)
	return c
}

// add wipes m.
func (c *canvas) add(m *ridge.Map) {
	defer m.Wipe()
	for i, cell := range m.Cells {
		sum := &c.sum.Cells[i]
		sum.Flow, sum.Spiral, sum.Bend = sum.Flow+cell.Flow, sum.Spiral+cell.Spiral, sum.Bend+cell.Bend
		c.clarity[i] += ridge.Abs(cell.Flow)
	}
}

// mean shrinks what only one print shows, since part of that is noise.
func (c *canvas) mean() *ridge.Map {
	m := ridge.NewMap(c.sum.W, c.sum.H)
	const shrink = 0.5
	for i, sum := range c.sum.Cells {
		share := (1 + shrink/3) / (c.clarity[i] + shrink)
		m.Cells[i] = ridge.Cell{Flow: ridge.Scale(sum.Flow, 1/max(c.clarity[i], 1)), Spiral: ridge.Scale(sum.Spiral, share), Bend: ridge.Scale(sum.Bend, share)}
	}
	return m
}

func (c *canvas) wipe() {
	c.sum.Wipe()
	clear(c.clarity)
}
