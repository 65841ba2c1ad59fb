package enhance

import (
	"sync"

	"keyprint/models/internal/crease"
)

// Style looks for dark lines of two widths. They were chosen on the first half of the PolyU palms.
var Style = sync.OnceValue(func() *crease.Style {
	return crease.NewStyle(crease.Wave{Across: 1.33, Along: 3.5, Length: 5.6}, crease.Wave{Across: 1.8, Along: 4.1, Length: 7.5}, false, 0.4, 1.6)
})

// Grid lays the grid in a pose, and a little wider than on creases.
func Grid(pose crease.Pose) *crease.Grid {
	pose.Zoom += 0.1
	return pose.Grid()
}

// Search returns the grids of the plausible poses, the central one first. The
// finger gaps place a palm well, but move a little with the fingers' spread.
var Search = sync.OnceValue(func() []*crease.Grid {
	const turn, zoom, tilt = 0.06, 0.05, 0.04
	var grids []*crease.Grid
	for _, family := range []struct {
		base            crease.Pose
		spacing, radius float64
	}{
		{crease.Pose{}, 1.5, 6},
		{crease.Pose{X: 0.75, Turn: turn}, 1.8, 5.5},
		{crease.Pose{X: 0.75, Turn: -turn}, 1.8, 5.5},
		{crease.Pose{Y: 0.75, Zoom: zoom}, 1.8, 5},
		{crease.Pose{Y: 0.75, Zoom: -zoom}, 1.8, 5},
		{crease.Pose{Zoom: 2 * zoom}, 2, 5},
		{crease.Pose{Zoom: -2 * zoom}, 2, 5},
		{crease.Pose{Stretch: tilt}, 2, 3.5},
		{crease.Pose{Stretch: -tilt}, 2, 3.5},
		{crease.Pose{Shear: tilt}, 2, 3.5},
		{crease.Pose{Shear: -tilt}, 2, 3.5},
	} {
		for _, pose := range crease.Shifts(family.base, family.spacing, family.radius) {
			grids = append(grids, Grid(pose))
		}
	}
	return grids
})
