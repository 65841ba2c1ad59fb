package gabor

import (
	"math"
	"slices"
	"sync"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/internal/region"
)

const (
	scales, directions = 5, 8
	filters            = scales * directions
	// topFrequency is in cycles a pixel. Each further scale is half an octave lower.
	topFrequency = 0.25
	points       = region.Points
	// neighbourhood is a blur in points of the grid, which are 4 pixels apart.
	neighbourhood = 3
)

// waves holds each scale's wave along one axis, at the angles from 0 to 90°:
// its real taps, then its imaginary ones. With γ = η = √2 a filter's envelope is
// round, so the filter is a wave across times a wave down.
var waves = sync.OnceValue(func() *[scales][directions/2 + 1]vec.Matrix {
	var all [scales][directions/2 + 1]vec.Matrix
	for u := range all {
		f := topFrequency / math.Pow(2, float64(u)/2)
		for v := range all[u] {
			along := 2 * math.Pi * f * math.Cos(math.Pi*float64(v)/directions)
			taps := func(wave func(float64) float64) []float32 {
				return region.Taps(func(d float64) float64 { return math.Exp(-f*f*d*d/2) * wave(along*d) }).Data
			}
			all[u][v] = vec.Matrix{Rows: 2 * points, Cols: region.Side, Data: slices.Concat(taps(math.Cos), taps(math.Sin))}
		}
	}
	return &all
})

// magnitudes returns, for each filter, its magnitude at every point of the grid.
func magnitudes(grey vec.Matrix) vec.Matrix {
	out := vec.NewMatrix(filters, points*points)
	across, both := vec.NewMatrix(2*points, region.Side), vec.NewMatrix(2*points, 2*points)
	defer clear(across.Data)
	defer clear(both.Data)
	for u, scale := range waves() {
		for v, wave := range scale {
			vec.MulT(across, wave, grey)
			vec.MulT(both, scale[directions/2-v], across)
			// The same four products give the filter's mirror image. At 0° and 90° that is itself.
			filter, mirrored := out.Row(u*directions+v), out.Row(u*directions+(directions-v)%directions)
			for y := range points {
				re, im := both.Row(y), both.Row(points+y)
				for x := range points {
					rr, ri, ir, ii := re[x], re[points+x], im[x], im[points+x]
					mirrored[y*points+x] = modulus(rr+ii, ir-ri)
					filter[y*points+x] = modulus(rr-ii, ir+ri)
				}
			}
		}
	}
	return out
}

func modulus(re, im float32) float32 { return float32(math.Sqrt(float64(re*re + im*im))) }

// localise divides each magnitude by its neighbourhood's. Where the strong lines
// lie is much the same in everyone, and differs by sensor.
func localise(magnitudes vec.Matrix) {
	var filter picture.Filter
	wide, weights := vec.NewMatrix(points, points), picture.Gaussian(neighbourhood)
	defer func() { filter.Wipe(); clear(wide.Data) }()
	for f := range filters {
		row := magnitudes.Row(f)
		filter.Blur(wide, vec.Matrix{Rows: points, Cols: points, Data: row}, weights)
		for i, around := range wide.Data {
			row[i] /= around + 1e-6
		}
	}
}
