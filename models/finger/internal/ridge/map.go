// Package ridge reads a fingerprint as a wave. It measures the wave's phase,
// and keeps two things that neither pressure nor contrast changes: where the
// phase spirals, which is a minutia, and where it bends or changes pace. It
// compares nothing.
package ridge

import (
	"image"
	"math"
)

// Pitch is the distance between cells, in pixels at 500 dpi.
const Pitch = 4

// A Cell describes one place. Positions and vectors are complex numbers, x+iy.
type Cell struct {
	// Flow is the direction across the ridges, with its angle doubled, so that
	// opposites agree. Its length is how clear the ridges are, from 0 to 1.
	Flow complex64
	// Spiral is the density of minutiae, and Bend the divergence of the wave
	// vector. Their sign depends on which way one crosses the ridges, so each is
	// kept as a vector along that way.
	Spiral, Bend complex64
}

// A Map is a print, or several joined. Cell (x, y) lies at x+iy.
type Map struct {
	W, H  int
	Cells []Cell
}

// NewMap returns a map that shows nothing.
func NewMap(w, h int) *Map { return &Map{w, h, make([]Cell, w*h)} }

// Wipe erases the map.
func (m *Map) Wipe() { clear(m.Cells) }

// At interpolates between cells. Outside the map it is zero.
func (m *Map) At(p complex64) Cell {
	x, y := real(p), imag(p)
	if !(x >= 0 && y >= 0 && x < float32(m.W-1) && y < float32(m.H-1)) {
		return Cell{}
	}
	i := int(y)*m.W + int(x)
	fx, fy := x-float32(int(x)), y-float32(int(y))
	a, b, c, d := &m.Cells[i], &m.Cells[i+1], &m.Cells[i+m.W], &m.Cells[i+m.W+1]
	wa, wb, wc, wd := (1-fx)*(1-fy), fx*(1-fy), (1-fx)*fy, fx*fy
	mix := func(a, b, c, d complex64) complex64 {
		return complex(wa*real(a)+wb*real(b)+wc*real(c)+wd*real(d), wa*imag(a)+wb*imag(b)+wc*imag(c)+wd*imag(d))
	}
	return Cell{mix(a.Flow, b.Flow, c.Flow, d.Flow), mix(a.Spiral, b.Spiral, c.Spiral, d.Spiral), mix(a.Bend, b.Bend, c.Bend, d.Bend)}
}

// Turned returns the cell as it looks after a turn, given as a unit vector.
func (c Cell) Turned(by complex64) Cell {
	return Cell{Mul(c.Flow, Mul(by, by)), Mul(c.Spiral, by), Mul(c.Bend, by)}
}

// Area is how many cells show ridges, each counted by how clearly.
func (m *Map) Area() (area float32) {
	for _, c := range m.Cells {
		area += Abs(c.Flow)
	}
	return area
}

// Straight is 1 if all the ridges run one way, and near 0 for a whorl.
func (m *Map) Straight() float32 {
	var sum complex64
	for _, c := range m.Cells {
		sum += c.Flow
	}
	return Abs(sum) / max(m.Area(), 1e-6)
}

// Bounds holds the cells that show ridges with any clarity to speak of.
func (m *Map) Bounds() (box image.Rectangle) {
	for i, c := range m.Cells {
		if Dot(c.Flow, c.Flow) > 0.1 {
			box = box.Union(image.Rect(i%m.W, i/m.W, i%m.W+1, i/m.W+1))
		}
	}
	return box
}

// Centre is the middle of the map's area.
func (m *Map) Centre() complex64 {
	var sum complex64
	for i, c := range m.Cells {
		sum += Scale(Point(i%m.W, i/m.W), Abs(c.Flow))
	}
	return Scale(sum, 1/max(m.Area(), 1e-6))
}

// Point returns x+iy.
func Point(x, y int) complex64 { return complex(float32(x), float32(y)) }

// Mul is a*b, which Go would compute in double precision.
func Mul(a, b complex64) complex64 {
	return complex(real(a)*real(b)-imag(a)*imag(b), real(a)*imag(b)+imag(a)*real(b))
}

// Scale multiplies a vector by a number.
func Scale(v complex64, by float32) complex64 { return complex(real(v)*by, imag(v)*by) }

// Conj mirrors a vector, which undoes it as a turn.
func Conj(v complex64) complex64 { return complex(real(v), -imag(v)) }

// Dot is the inner product of two vectors.
func Dot(a, b complex64) float32 { return real(a)*real(b) + imag(a)*imag(b) }

// Abs is a vector's length.
func Abs(v complex64) float32 { return Sqrt(Dot(v, v)) }

// Unit returns v at length one, or zero for zero.
func Unit(v complex64) complex64 { return Scale(v, 1/(Abs(v)+1e-20)) }

// Turn returns the unit vector at an angle.
func Turn(radians float64) complex64 {
	sin, cos := math.Sincos(radians)
	return complex(float32(cos), float32(sin))
}

// Angle is the inverse of Turn, to within 2e-4. Reading a print takes 100,000 of them.
func Angle(v complex64) float32 {
	x, y := abs(real(v)), abs(imag(v))
	t := min(x, y) / (max(x, y) + 1e-30)
	s := t * t
	a := ((-0.0464964749*s+0.15931422)*s-0.327622764)*s*t + t
	if y > x {
		a = math.Pi/2 - a
	}
	if real(v) < 0 {
		a = math.Pi - a
	}
	if imag(v) < 0 {
		return -a
	}
	return a
}

// Across halves a Flow's angle, and returns the unit vector that points to the right.
func Across(flow complex64) complex64 {
	cos := real(Unit(flow))
	x, y := Sqrt(max(1+cos, 0)/2), Sqrt(max(1-cos, 0)/2)
	if imag(flow) < 0 {
		y = -y
	}
	return complex(x, y)
}

// Sqrt is math.Sqrt for a float32.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
