// Package focus tells a palm with creases from a blurred one under a camera's
// noise. The palm model's own check takes noise for detail, and strangers'
// palms match once their creases are gone.
package focus

import (
	"image"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

const (
	side   = 64 // as the palm model sees it
	border = 6  // where the blurs would turn a slope of light into detail
	// minDetail is the creases' power over the folds'. Tongji and IITD palms
	// fall below it at a blur of about a fiftieth of their side.
	minDetail = 0.4
)

// Sharp judges a square crop of a palm that was pixels wide in the camera's frame.
func Sharp(crop image.Image, pixels float64) bool {
	grey, soft := vec.NewMatrix(side, side), vec.NewMatrix(side, side)
	var filter picture.Filter
	defer filter.Wipe()
	defer clear(grey.Data)
	defer clear(soft.Data)
	picture.Resize(grey, crop)
	// band blurs the image further, and returns the power that this took away.
	band := func(sigma float64) (power float64) {
		filter.Blur(soft, grey, picture.Gaussian(sigma))
		for y := border; y < side-border; y++ {
			for i := y*side + border; i < (y+1)*side-border; i++ {
				d := float64(grey.Data[i] - soft.Data[i])
				power += d * d
			}
		}
		grey, soft = soft, grey
		return power
	}
	grain, creases, folds := band(0.7), band(1), band(1.5)
	// White noise puts this share of its grain among the creases: 0.23 at 64
	// pixels, and 0.44 when enlarged from 48. A larger palm is given no less,
	// since a camera's noise is coarser than its pixels.
	leak := 0.25 * max(1, side*side/(pixels*pixels))
	return creases-leak*grain > minDetail*folds
}
