package hog

import (
	"math"
	"slices"
	"testing"

	"keyprint/internal/vec"
	"keyprint/models/internal/region"
)

func TestStripesVoteForTheirDirection(t *testing.T) {
	for bin := range bins {
		grey, angle := vec.NewMatrix(side, side), 2*math.Pi*float64(bin)/bins
		for i := range grey.Data {
			grey.Data[i] = float32(128 + 50*math.Sin((float64(i%side)*math.Cos(angle)+float64(i/side)*math.Sin(angle))*0.8))
		}
		features := make([]float32, length)
		readBlocks(features, histograms(grey, palmBlur), region.Pose{})
		// The stripes' other flanks face between two bins, which share their votes.
		if window := features[Blocks/2*BlockSize:][:bins]; slices.Index(window, slices.Max(window)) != bin {
			t.Errorf("stripes that face bin %d gave %.2f", bin, window)
		}
	}
}
