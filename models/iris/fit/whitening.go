package main

import (
	"math"
	"slices"

	"keyprint/internal/fit"
	"keyprint/internal/vec"
	"keyprint/models/iris/eye"
	"keyprint/models/iris/internal/texture"
)

const (
	dimensions = 1024
	shrink     = 0.2
	// stride is the turn between readings, in steps.
	stride = 3
)

// fitWhitening has few eyes to learn from, so it turns and mirrors each pattern
// behind lids that stay where they were. It then learns where lids lie and how
// coarse irises are, but no iris.
func fitWhitening(sets []set) (vec.Affine, error) {
	moments := fit.NewMoments(texture.Features)
	moments.Shrink(shrink)
	shown, reading := make([]float32, texture.Features), make([]float32, texture.Features)
	for _, s := range sets {
		for _, img := range slices.Concat(s.eyes...) {
			e, err := eye.Find(img)
			if err != nil {
				continue
			}
			field := texture.Describe(e)
			texture.Read(shown, field.Shown, 0)
			// Outer rings are hidden more often, and that must count only once.
			for ring := range texture.Rings {
				shares, row := field.Shown.Row(ring), field.Contrast.Row(ring)
				gain := 1 / math.Sqrt(float64(vec.Dot(shares, shares))/texture.Steps+0.05)
				vec.AddScaled(row, float32(gain-1), row)
			}
			for turn := 0; turn < texture.Steps; turn += stride {
				for ring := range texture.Rings {
					slices.Reverse(field.Contrast.Row(ring))
				}
				texture.Read(reading, field.Contrast, turn)
				for i, share := range shown {
					reading[i] *= share
				}
				moments.Add(reading)
			}
		}
	}
	return fit.Whiten(moments, 0, dimensions)
}
