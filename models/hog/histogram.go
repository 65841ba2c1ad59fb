package hog

import (
	"math"
	"sync"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/internal/region"
)

const (
	// bins divide the whole circle: a gradient's sign counts.
	bins = 7
	// A block is 2×2 windows, and overlaps its neighbours by half.
	across = region.Cells - 1
	// Blocks is how many describe a palm.
	Blocks = across * across
	// BlockSize is the length of each.
	BlockSize = 4 * bins

	side = region.Side
	// windowBlur is the deviation of a window's Gaussian weights, in pixels.
	windowBlur = 3
	// lightBlur, times the blur that removes noise, is the one that finds the light.
	lightBlur = 4
	// neighbourhood is a blur in points of the grid, which are 4 pixels apart.
	neighbourhood = 2.5
)

var window = sync.OnceValue(func() vec.Matrix {
	return region.Taps(func(d float64) float64 {
		if math.Abs(d) > 4*windowBlur {
			return 0 // subnormal weights would slow the products
		}
		return math.Exp(-d * d / (2 * windowBlur * windowBlur))
	})
})

// histograms returns, for each bin, its votes in a window at every point of the grid. It overwrites grey.
func histograms(grey vec.Matrix, blur float64) vec.Matrix {
	var filter picture.Filter
	light, votes, half := vec.NewMatrix(side, side), vec.NewMatrix(bins, side*side), vec.NewMatrix(region.Points, side)
	defer func() { filter.Wipe(); clear(light.Data); clear(votes.Data); clear(half.Data) }()
	filter.Blur(light, grey, picture.Gaussian(lightBlur*blur))
	filter.Blur(grey, grey, picture.Gaussian(blur))
	vec.AddScaled(grey.Data, -1, light.Data)
	for y := range side {
		above, row, below := grey.Row(max(y-1, 0)), grey.Row(y), grey.Row(min(y+1, side-1))
		for x := range side {
			dx, dy := float64(row[min(x+1, side-1)]-row[max(x-1, 0)]), float64(below[x]-above[x])
			// The root of the magnitude keeps the main lines from drowning the rest.
			weight := math.Sqrt(math.Sqrt(dx*dx + dy*dy))
			place := (math.Atan2(dy, dx)/(2*math.Pi) + 1) * bins
			bin := int(place)
			votes.Row(bin % bins)[y*side+x] = float32(weight * (float64(bin+1) - place))
			votes.Row((bin + 1) % bins)[y*side+x] = float32(weight * (place - float64(bin)))
		}
	}
	out := vec.NewMatrix(bins, region.Points*region.Points)
	for bin := range bins {
		vec.MulT(half, window(), vec.Matrix{Rows: side, Cols: side, Data: votes.Row(bin)})
		vec.MulT(vec.Matrix{Rows: region.Points, Cols: region.Points, Data: out.Row(bin)}, window(), half)
	}
	return out
}

// localise keeps how each window differs from its neighbourhood. The lie of the
// lines over a wider area is much the same in everyone, and differs by sensor.
func localise(histograms vec.Matrix) {
	var filter picture.Filter
	wide := vec.NewMatrix(region.Points, region.Points)
	defer func() { filter.Wipe(); clear(wide.Data) }()
	for bin := range bins {
		vec.AddScaled(wide.Data, 1, histograms.Row(bin))
	}
	for i := range histograms.Data {
		histograms.Data[i] /= float32(math.Sqrt(float64(wide.Data[i%histograms.Cols]) + 1e-6))
	}
	for bin := range bins {
		filter.Blur(wide, vec.Matrix{Rows: wide.Rows, Cols: wide.Cols, Data: histograms.Row(bin)}, picture.Gaussian(neighbourhood))
		vec.AddScaled(histograms.Row(bin), -1, wide.Data)
	}
}

// readBlocks fills dst with a pose's blocks, each of zero mean and unit length.
func readBlocks(dst []float32, histograms vec.Matrix, pose region.Pose) {
	for b := range Blocks {
		block := dst[b*BlockSize:][:BlockSize]
		var sum float32
		for w := range 4 {
			point := pose.Point(b/across+w/2, b%across+w%2)
			for bin := range bins {
				block[w*bins+bin] = histograms.Data[bin*histograms.Cols+point]
				sum += block[w*bins+bin]
			}
		}
		for i := range block {
			block[i] -= sum / BlockSize
		}
		vec.Normalize(block)
	}
}
