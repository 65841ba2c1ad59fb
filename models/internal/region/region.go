// Package region is what the Gabor and HOG models share: the palm's square, and the
// grid on which they read it in several poses. It describes no skin itself.
package region

import (
	"image"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/gaps"
	"keyprint/models/palm"
	"keyprint/models/vein"
)

// Side is the square's, in pixels.
const Side = 128

// A View says what a sensor's frames show.
type View int

// The views.
const (
	Cropped View = iota // the middle of a palm
	Whole               // a hand against a dark ground
	Veins               // the same in near infrared
)

func (v View) String() string { return [...]string{"palm", "hand", "vein"}[v] }

// Cut returns the palm's square in grey levels, which the caller wipes, or a *models.Hint.
func (v View) Cut(frame image.Image) (vec.Matrix, error) {
	if v != Cropped {
		cut := gaps.Crop
		if v == Veins {
			cut = vein.Crop // which has its own checks
		}
		crop, err := cut(frame, Side)
		if err != nil {
			return vec.Matrix{}, err
		}
		defer clear(crop.Pix)
		frame = crop
	}
	if v != Veins {
		if err := palm.Check(frame); err != nil {
			return vec.Matrix{}, err
		}
	}
	grey := vec.NewMatrix(Side, Side)
	picture.Resize(grey, frame)
	return grey, nil
}
