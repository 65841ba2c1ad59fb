package synth

import (
	"math"
	"math/cmplx"
	"slices"
)

// A Minutia is where a ridge ends or forks. Pressure turns one kind into the
// other, so they are not told apart.
type Minutia struct {
	Point
	// Direction is along the ridges, towards the side that has one ridge more.
	// It is in radians from 0 to 2π, clockwise from the X axis.
	Direction float64
}

// Minutiae finds the minutiae of the whole skin, from its clean pattern. It
// leaves out those at the rim and within a ridge of a core or delta.
func (t *Fingertip) Minutiae() []Minutia {
	// Ridges are a wave, and a minutia is a point round which its phase gains a turn.
	const step, rim = 2, 12
	const cols, rows = (TipWidth - 2*rim) / step, (TipHeight - 2*rim) / step
	type sample struct{ normal, wave complex128 }
	samples := make([]sample, cols*rows)
	for i := range samples {
		p := Point{float64(rim + i%cols*step), float64(rim + i/cols*step)}
		sin, cos := math.Sincos(t.Orientation(p))
		const quarter = 2.3 // of a period
		rise := t.Ridge(Point{p.X - quarter*sin, p.Y + quarter*cos}) - t.Ridge(Point{p.X + quarter*sin, p.Y - quarter*cos})
		samples[i] = sample{complex(-sin, cos), complex(t.Ridge(p), -rise/2)}
	}

	var found []Minutia
	singular := slices.Concat(t.Cores, t.Deltas)
	for i := range len(samples) - cols {
		if i%cols == cols-1 {
			continue
		}
		winding, last := 0.0, samples[i].wave
		for _, corner := range [...]int{i + 1, i + cols + 1, i + cols, i} {
			wave := samples[corner].wave
			if real(samples[corner].normal*cmplx.Conj(samples[i].normal)) < 0 {
				wave = cmplx.Conj(wave) // the orientation wrapped, so phase runs the other way
			}
			winding += cmplx.Phase(wave * cmplx.Conj(last))
			last = wave
		}
		p := Point{rim + (float64(i%cols)+0.5)*step, rim + (float64(i/cols)+0.5)*step}
		if math.Abs(winding) < math.Pi || slices.ContainsFunc(singular, func(s Point) bool { return distance(p, s) < maxPeriod }) {
			continue
		}
		m := Minutia{p, cmplx.Phase(samples[i].normal*complex(0, math.Copysign(1, winding))) + math.Pi}
		// Two that face each other this closely are a kink in one ridge.
		kink := slices.IndexFunc(found, func(o Minutia) bool {
			return distance(p, o.Point) < minPeriod && math.Cos(m.Direction-o.Direction) < 0
		})
		if kink >= 0 {
			found = slices.Delete(found, kink, kink+1)
		} else {
			found = append(found, m)
		}
	}
	return found
}

func distance(a, b Point) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }
