// Package region finds a print's reference point, and cuts out what the network
// sees around it. Training and matching both use it. It compares nothing.
package region

import (
	"image"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/finger"
	"keyprint/models/finger/internal/register"
	"keyprint/models/finger/internal/ridge"
)

const (
	// Side is how many points a crop has each way, which span 224 pixels at 500 dpi.
	Side = 28
	// Step is how many cells lie from one point to the next.
	Step = 2
	// Planes holds the flow, the spiral and the bend, as x and y, and then the clarity.
	Planes = 7

	// coreReach, in cells, is about two ridges.
	coreReach = 4
)

// Read enhances a print with steered Gabor filters, and refuses the touches that
// the default model does. The caller wipes the map.
func Read(frame image.Image, dpi float64) (*ridge.Map, error) {
	sample, err := finger.Model{}.ExtractAt(frame, dpi)
	if err != nil {
		return nil, err
	}
	defer sample.Wipe()
	m := sample.Detail.(*register.Probe).Map
	kept := ridge.NewMap(m.W, m.H)
	copy(kept.Cells, m.Cells)
	return kept, nil
}

// Reference returns the point, in cells, at which the ridges turn most sharply
// over the top of a core. An arch has no core, and gives its steepest bend.
func Reference(m *ridge.Map) complex64 {
	var filter picture.Filter
	defer filter.Wipe()
	planes := vec.NewMatrix(4, len(m.Cells))
	defer clear(planes.Data)
	x, y, clarity, turning := planes.Row(0), planes.Row(1), planes.Row(2), planes.Row(3)
	for i, c := range m.Cells {
		x[i], y[i], clarity[i] = real(c.Flow), imag(c.Flow), ridge.Abs(c.Flow)
	}
	for _, values := range [][]float32{x, y, clarity} {
		plane := vec.Matrix{Rows: m.H, Cols: m.W, Data: values}
		filter.Blur(plane, plane, picture.Gaussian(coreReach))
	}
	// Dividing by the clarity keeps the print's edge from looking like a turn.
	flow := func(i int) complex64 { return ridge.Scale(complex(x[i], y[i]), 1/(clarity[i]+0.02)) }
	best := 0
	for row := 1; row < m.H-1; row++ {
		for i := row*m.W + 1; i < (row+1)*m.W-1; i++ {
			// This derivative is large at a core and zero at a delta, and points up the finger.
			core := flow(i+1) - flow(i-1) - ridge.Mul(1i, flow(i+m.W)-flow(i-m.W))
			if turning[i] = (ridge.Abs(core) - imag(core)) * min(clarity[i], 0.6); turning[i] > turning[best] {
				best = i
			}
		}
	}
	if best == 0 {
		return m.Centre()
	}
	// The peak's centre of mass is steadier than its highest cell.
	var sum complex64
	var total float32
	for i, t := range turning {
		offset := ridge.Point(i%m.W-best%m.W, i/m.W-best/m.W)
		if weight := t - 0.75*turning[best]; weight > 0 && ridge.Abs(offset) < 3*coreReach {
			sum, total = sum+ridge.Scale(offset, weight), total+weight
		}
	}
	return ridge.Point(best%m.W, best/m.W) + ridge.Scale(sum, 1/total)
}

// Crop fills dst with Planes squares of side points, step cells apart. The
// crop's rightward axis lies along the unit vector turn.
func Crop(dst []float32, m *ridge.Map, centre, turn complex64, side int, step float32) {
	half := float32(side-1) / 2
	for i := range side * side {
		offset := ridge.Scale(ridge.Point(i%side, i/side)-complex(half, half), step)
		c := m.At(centre + ridge.Mul(offset, turn)).Turned(ridge.Conj(turn))
		for plane, v := range [Planes]float32{real(c.Flow), imag(c.Flow), real(c.Spiral), imag(c.Spiral), real(c.Bend), imag(c.Bend), ridge.Abs(c.Flow)} {
			dst[plane*side*side+i] = v
		}
	}
}

// Shown returns a crop's mean clarity, from 0 to 1.
func Shown(crop []float32) (mean float32) {
	clarity := crop[len(crop)-len(crop)/Planes:]
	for _, c := range clarity {
		mean += c / float32(len(clarity))
	}
	return mean
}
