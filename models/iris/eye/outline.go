package eye

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// An Outline is a slightly oval circle. Pixel (0, 0) is centred on (0, 0).
type Outline struct {
	X, Y, Radius float32
	// Wide and Skew are added to the radius, times the cosine and the sine of twice the angle.
	Wide, Skew float32
}

type direction struct{ cos, sin float32 }

// directions returns n evenly spaced ones, from the right and then down.
func directions(n int) []direction {
	all := make([]direction, n)
	for i := range all {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		all[i] = direction{float32(cos), float32(sin)}
	}
	return all
}

// terms returns how far each of an outline's values moves it outwards in that direction.
func (d direction) terms() [5]float32 {
	return [5]float32{d.cos, d.sin, 1, d.cos*d.cos - d.sin*d.sin, 2 * d.cos * d.sin}
}

func (o Outline) at(d direction) (x, y float32) {
	r := o.Radius + o.Wide*(d.cos*d.cos-d.sin*d.sin) + o.Skew*2*d.cos*d.sin
	return o.X + r*d.cos, o.Y + r*d.sin
}

func (o Outline) scaled(by float32) Outline {
	return Outline{(o.X+0.5)*by - 0.5, (o.Y+0.5)*by - 0.5, o.Radius * by, o.Wide * by, o.Skew * by}
}

// A sighting is an edge that was seen some pixels outside an outline.
type sighting struct {
	direction
	offset, weight float32
}

// fitted moves the outline on to the sightings, ignoring those that stay more
// than tolerance away. Each value is drawn towards prior's with its stiffness,
// which counts as that many sightings.
func (o Outline) fitted(seen []sighting, tolerance float32, prior Outline, stiffness [5]float64) Outline {
	pull := [5]float32{prior.X - o.X, prior.Y - o.Y, prior.Radius - o.Radius, prior.Wide - o.Wide, prior.Skew - o.Skew}
	var move [5]float32
	for _, slack := range []float32{3, 2, 1.4, 1, 1} {
		var normal [25]float64
		var right [5]float64
		for i, k := range stiffness {
			normal[6*i], right[i] = k, k*float64(pull[i])
		}
		for _, s := range seen {
			terms, miss := s.terms(), s.offset
			for i, t := range terms {
				miss -= t * move[i]
			}
			miss /= slack * tolerance
			tukey := clamp(1-miss*miss, 0, 1)
			for i, a := range terms {
				a *= s.weight * tukey * tukey
				right[i] += float64(a * s.offset)
				for j, b := range terms {
					normal[5*i+j] += float64(a * b)
				}
			}
		}
		var solved mat.VecDense
		if solved.SolveVec(mat.NewDense(5, 5, normal[:]), mat.NewVecDense(5, right[:])) != nil {
			return o
		}
		for i := range move {
			move[i] = float32(solved.AtVec(i))
		}
	}
	return Outline{o.X + move[0], o.Y + move[1], o.Radius + move[2], o.Wide + move[3], o.Skew + move[4]}
}

// climb moves a circle while that raises its score, in steps that halve down to last.
func climb(o Outline, step, last float32, score func(Outline) float32) (Outline, float32) {
	best := score(o)
	for ; step >= last; step /= 2 {
		for moves, moved := 0, true; moved && moves < 6; moves++ {
			moved = false
			for _, m := range [][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 1, -1}, {1, 0, 1}, {1, 0, -1}} {
				for _, by := range []float32{step, -step} {
					next := Outline{X: o.X + by*m[0], Y: o.Y + by*m[1], Radius: o.Radius + by*m[2]}
					if v := score(next); v > best {
						o, best, moved = next, v, true
						break
					}
				}
			}
		}
	}
	return o, best
}
