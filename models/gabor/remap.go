package gabor

import (
	"math"
	"slices"

	"keyprint/models/internal/region"
)

const cells = region.Cells * region.Cells

// A Remap is the distribution that each filter's magnitudes are given, by rank.
type Remap int

// The distributions have μ = 0 and σ = 1, or λ = 0.2.
const (
	Normal Remap = iota
	Lognormal
	Exponential
)

func (r Remap) String() string { return [...]string{"normal", "lognormal", "exponential"}[r] }

// quantiles returns the value for each rank.
func (r Remap) quantiles() (values [cells]float32) {
	for rank := range values {
		u := (float64(rank) + 0.5) / cells
		normal := math.Sqrt2 * math.Erfinv(2*u-1)
		values[rank] = float32([...]float64{normal, math.Exp(normal), -math.Log(1-u) / 0.2}[r])
	}
	return values
}

// remap reads one filter's magnitudes in a pose, and replaces each by its rank's quantile.
func remap(dst, magnitude []float32, pose region.Pose, quantiles *[cells]float32) {
	// Magnitudes order as their bits do. The last byte is given over to the cell's number.
	var order [cells]uint32
	for cell := range order {
		order[cell] = math.Float32bits(magnitude[pose.Point(cell/region.Cells, cell%region.Cells)])&^0xff | uint32(cell)
	}
	slices.Sort(order[:])
	for rank, entry := range &order {
		dst[entry&0xff] = quantiles[rank]
	}
	clear(order[:])
}
