package register

import (
	"math"

	"keyprint/models/finger/internal/ridge"
)

// An affine pose takes a point p of a layout to the point linear·p + skew·conj(p) + shift of a print.
type affine struct{ linear, skew, shift complex64 }

// rigid returns the pose that turns by a unit vector, and takes from to to.
func rigid(turn, from, to complex64) affine {
	return affine{linear: turn, shift: to - ridge.Mul(turn, from)}
}

func (p affine) along(v complex64) complex64 {
	return ridge.Mul(p.linear, v) + ridge.Mul(p.skew, ridge.Conj(v))
}

func (p affine) at(v complex64) complex64 { return p.along(v) + p.shift }

func (p affine) turn() complex64 { return ridge.Unit(p.linear) }

// nudged returns the pose that first moves a point v by move.at(v).
func (p affine) nudged(move affine) affine {
	return affine{
		p.linear + ridge.Mul(p.linear, move.linear) + ridge.Mul(p.skew, ridge.Conj(move.skew)),
		p.skew + ridge.Mul(p.linear, move.skew) + ridge.Mul(p.skew, ridge.Conj(move.linear)),
		p.at(move.shift),
	}
}

// near reports whether two poses agree at a point to within that distance and angle.
func (p affine) near(q affine, at complex64, distance float32, radians float64) bool {
	return ridge.Abs(p.at(at)-q.at(at)) < distance && ridge.Dot(p.turn(), q.turn()) > float32(math.Cos(radians))
}

// A Warp is a pose, and a smooth stretch on top of it.
type Warp struct {
	pose affine
	// stretch holds, as Flow, a move for the centre of each block's place and of a ring around them.
	stretch *ridge.Map
	// Support is the log-likelihood ratio that the evidence gives the warp.
	Support float32
}

// place returns the warp that only moves the layout.
func (l *Layout) place(p affine) *Warp { return &Warp{pose: p, stretch: ridge.NewMap(l.w+2, l.h+2)} }

// at returns the point of the print that lies over a point of the layout.
func (w *Warp) at(p complex64) complex64 {
	return w.pose.at(p) + w.stretch.At(clamped(ridge.Scale(p, 1.0/blockSide)+(0.5+0.5i), w.stretch)).Flow
}

// pull returns a print as it lies over the layout. The result's first cell lies at origin there.
func (w *Warp) pull(m *ridge.Map, origin complex64, width, height int) *ridge.Map {
	pulled, back := ridge.NewMap(width, height), ridge.Conj(w.pose.turn())
	for i := range pulled.Cells {
		if c := m.At(w.at(origin + ridge.Point(i%width, i/width))); c.Flow != 0 {
			pulled.Cells[i] = c.Turned(back)
		}
	}
	return pulled
}

// A move is how far each part of a layout should shift.
type move struct {
	affine
	// pulls are what each block asks for beyond the pose, times its weight.
	pulls   []complex64
	weights []float32
}

// fit returns the smooth move that comes nearest to what the blocks ask for.
func (l *Layout) fit(asked []complex64, weights []float32) move {
	var centre, mean complex64
	total := float32(1e-3)
	for n, w := range weights {
		centre, mean, total = centre+ridge.Scale(l.blocks[n].centre, w), mean+ridge.Scale(asked[n], w), total+w
	}
	centre, mean = ridge.Scale(centre, 1/total), ridge.Scale(mean, 1/total)
	// The sums start from a prior: a strain of 10% costs as much as a block that is one cell off.
	xx, xy, yy := float32(100), float32(0), float32(100)
	var byX, byY complex64
	for n, w := range weights {
		p, d := l.blocks[n].centre-centre, asked[n]-mean
		xx, xy, yy = xx+w*real(p)*real(p), xy+w*real(p)*imag(p), yy+w*imag(p)*imag(p)
		byX, byY = byX+ridge.Scale(d, w*real(p)), byY+ridge.Scale(d, w*imag(p))
	}
	half := 0.5 / (xx*yy - xy*xy)
	dx, dy := ridge.Scale(byX, yy*half)-ridge.Scale(byY, xy*half), ridge.Scale(byY, xx*half)-ridge.Scale(byX, xy*half)
	m := move{affine{linear: dx - dy*1i, skew: dx + dy*1i}, make([]complex64, len(asked)), weights}
	m.shift = mean - m.along(centre)
	for n, w := range weights {
		m.pulls[n] = ridge.Scale(asked[n]-m.at(l.blocks[n].centre), w)
	}
	return m
}

// bell is how much a block counts at each squared distance in blocks.
var bell = func() (table [9]float32) {
	for i := range table {
		table[i] = float32(math.Exp(-float64(i) / 1.6))
	}
	return table
}()

// nearness is how much a block counts for the block's place that starts at a cell.
func (b *block) nearness(x, y int) float32 {
	dx, dy := (b.x-x)/blockSide, (b.y-y)/blockSide
	if d := dx*dx + dy*dy; d < len(bell) {
		return bell[d]
	}
	return 0
}

// stiffness is the weight of staying in place, against a clear block's 1.
const stiffness = 0.5

// stretchAt returns the move beyond the pose, for the block's place that starts at a cell.
func (l *Layout) stretchAt(m move, x, y int) complex64 {
	var sum complex64
	total := float32(stiffness)
	for n := range l.blocks {
		near := l.blocks[n].nearness(x, y)
		sum, total = sum+ridge.Scale(m.pulls[n], near), total+near*m.weights[n]
	}
	return ridge.Scale(sum, 1/total)
}

// moved returns the warp after a move.
func (l *Layout) moved(w *Warp, m move) *Warp {
	next := l.place(w.pose.nudged(m.affine))
	for i, c := range w.stretch.Cells {
		extra := l.stretchAt(m, (i%w.stretch.W-1)*blockSide, (i/w.stretch.W-1)*blockSide)
		next.stretch.Cells[i].Flow = c.Flow + w.pose.along(extra)
	}
	return next
}
