package register

import (
	"cmp"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// maxMinutiae is more than a whole finger has.
const maxMinutiae = 100

// minutiae are a print's ridge endings and forks, each with a description of
// its surroundings as seen along it.
type minutiae struct {
	points       []minutia
	surroundings vec.Matrix
}

type minutia struct{ at, spiral complex64 }

// around lists the points, within 2.3 mm, that describe a minutia's surroundings.
var around = func() (points []complex64) {
	const reach = 4
	for i := range (2*reach + 1) * (2*reach + 1) {
		if p := ridge.Point(i%(2*reach+1)-reach, i/(2*reach+1)-reach); p != 0 && ridge.Abs(p) < reach {
			points = append(points, ridge.Scale(p, sitePitch))
		}
	}
	return points
}()

// findMinutiae takes the peaks of a print's spirals. Two that cancel each other,
// as the ends of a dry break do, leave none.
func findMinutiae(m *ridge.Map) *minutiae {
	strength := func(i int) float32 { return ridge.Dot(m.Cells[i].Spiral, m.Cells[i].Spiral) }
	var points []minutia
	for y := 1; y < m.H-1; y++ {
		for i := y*m.W + 1; i < (y+1)*m.W-1; i++ {
			peak := strength(i) > 1
			for n := 0; n < 9 && peak; n++ {
				j := i + (n/3-1)*m.W + n%3 - 1
				peak = strength(j) < strength(i) || strength(j) == strength(i) && j >= i
			}
			if peak {
				points = append(points, minutia{ridge.Point(i%m.W, y), m.Cells[i].Spiral})
			}
		}
	}
	slices.SortStableFunc(points, func(a, b minutia) int { return cmp.Compare(ridge.Abs(b.spiral), ridge.Abs(a.spiral)) })
	points = points[:min(len(points), maxMinutiae)]
	found := &minutiae{points, vec.NewMatrix(len(points), 4*len(around))}
	for n, p := range points {
		turn, row := ridge.Unit(p.spiral), found.surroundings.Row(n)
		for i, offset := range around {
			c := m.At(p.at + ridge.Mul(turn, offset)).Turned(ridge.Conj(turn))
			copy(row[4*i:], []float32{real(c.Spiral), real(c.Bend), imag(c.Spiral), 2 * imag(c.Flow)})
		}
		vec.Normalize(row)
	}
	return found
}

func (m *minutiae) wipe() {
	clear(m.points[:cap(m.points)])
	clear(m.surroundings.Data)
}

// pair rates the pose that lays each minutia over each like one of another print.
func (m *minutiae) pair(other *minutiae, origin complex64) (poses []rated) {
	likeness := vec.NewMatrix(len(m.points), len(other.points))
	defer clear(likeness.Data)
	vec.MulT(likeness, m.surroundings, other.surroundings)
	for i, a := range m.points {
		for j, b := range other.points {
			if score := likeness.Row(i)[j]; score > 0.1 {
				poses = append(poses, rated{rigid(ridge.Unit(ridge.Mul(b.spiral, ridge.Conj(a.spiral))), a.at-origin, b.at), score})
			}
		}
	}
	return poses
}
