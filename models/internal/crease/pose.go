package crease

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"keyprint/internal/vec"
)

const (
	// GridSide is how many points a grid has each way.
	GridSide = 12
	gridSpan = 44 // from the first point to the last, leaving room to shift
)

// Features is the length of a raw feature vector.
const Features = GridSide * GridSide * Channels

// A Pose is a way to lay the grid on a palm. The zero value is upright and central.
type Pose struct {
	X, Y float64 // shift
	Turn float64 // radians
	// Zoom enlarges both axes by this fraction; Stretch widens one and narrows
	// the other, and Shear does the same along the diagonals, as tilting does.
	Zoom, Stretch, Shear float64
}

// A Grid lists the pixels that a pose reads.
type Grid [GridSide * GridSide]uint16

// Grid lays the grid in pose p.
func (p Pose) Grid() *Grid {
	var grid Grid
	sin, cos := math.Sincos(p.Turn)
	sin, cos = sin*(1+p.Zoom), cos*(1+p.Zoom)
	for i := range grid {
		u := gridSpan * (float64(i%GridSide)/(GridSide-1) - 0.5)
		v := gridSpan * (float64(i/GridSide)/(GridSide-1) - 0.5)
		// The nudge keeps points off pixel borders, where processors with and
		// without fused multiplication would round differently.
		const centre = Side/2 + 1e-6
		x := math.Floor(centre + p.X + (cos+p.Stretch)*u + (p.Shear-sin)*v)
		y := math.Floor(centre + p.Y + (p.Shear+sin)*u + (cos-p.Stretch)*v)
		grid[i] = Side * Side
		if x >= 0 && x < Side && y >= 0 && y < Side {
			grid[i] = uint16(y*Side + x)
		}
	}
	return &grid
}

// Search returns the grids of the plausible poses, the upright and central one
// first. Plain shifts are the commonest, so they reach furthest and lie closest.
var Search = sync.OnceValue(func() []*Grid {
	const turn, zoom, tilt = 7 * math.Pi / 180, 0.09, 0.08
	var grids []*Grid
	for _, family := range []struct {
		base            Pose
		spacing, radius float64
	}{
		{Pose{}, 2.2, 11.5},
		{Pose{X: 1.4, Y: 0.8, Turn: turn}, 2.8, 8},
		{Pose{X: 1.4, Y: 0.8, Turn: -turn}, 2.8, 8},
		{Pose{X: 1.4, Y: -0.8, Zoom: zoom}, 2.8, 7},
		{Pose{X: 1.4, Y: -0.8, Zoom: 1/(1+zoom) - 1}, 2.8, 7},
		{Pose{Stretch: tilt}, 2.8, 5},
		{Pose{Stretch: -tilt}, 2.8, 5},
		{Pose{Shear: tilt}, 2.8, 5},
		{Pose{Shear: -tilt}, 2.8, 5},
	} {
		for _, pose := range Shifts(family.base, family.spacing, family.radius) {
			grids = append(grids, pose.Grid())
		}
	}
	return grids
})

// Shifts moves base over a hexagonal lattice, which covers a disc with the
// fewest points. The shortest shift comes first.
func Shifts(base Pose, spacing, radius float64) []Pose {
	var poses []Pose
	reach := int(2*radius/spacing) + 1
	for row := -reach; row <= reach; row++ {
		for col := -reach; col <= reach; col++ {
			p := base
			p.X += spacing * (float64(col) + float64(row&1)/2)
			p.Y += spacing * float64(row) * math.Sqrt(3) / 2
			if math.Hypot(p.X, p.Y) <= radius {
				poses = append(poses, p)
			}
		}
	}
	slices.SortStableFunc(poses, func(a, b Pose) int {
		return cmp.Compare(int(math.Hypot(a.X, a.Y)), int(math.Hypot(b.X, b.Y)))
	})
	return poses
}

// Reflect returns a palm in one of the square's eight symmetries, for fitting.
// 0 is as it came, and 1 is mirrored.
func Reflect(palm vec.Matrix, symmetry int) vec.Matrix {
	if symmetry&4 != 0 {
		palm = palm.Transposed()
	}
	reflected, flip := vec.NewMatrix(Side, Side), (symmetry&1)*(Side-1)|(symmetry>>1&1)*(Side-1)*Side
	for i := range reflected.Data {
		reflected.Data[i] = palm.Data[i^flip]
	}
	return reflected
}
