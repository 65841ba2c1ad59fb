package vein

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/gaps"
	"keyprint/models/internal/crease"
	"keyprint/models/vein/internal/enhance"
)

var (
	errTooBright = &models.Hint{Code: "too-bright", Text: "the image is too bright: move your palm away from the camera's light"}
	errBlank     = &models.Hint{Code: "blank", Text: "no veins show: turn your bare palm to the camera, and hold it still"}
	errBlurred   = &models.Hint{Code: "blurred", Text: "the image is blurred: hold still, a little further away"}
)

// The limits leave a wide margin around what 160 PolyU frames span, which is
// given beside each, because other sensors differ.
const (
	maxGlare     = 0.3
	minCoarse    = 0.15 // 0.36 and up
	minSharpness = 1.0  // fine over coarse: 1.6 and up
)

// find returns a frame's enhanced palm, which the caller wipes, and where it lies.
func find(frame image.Image) (veins vec.Matrix, box image.Rectangle, err error) {
	if picture.Coloured(frame) {
		return veins, box, models.ErrColour
	}
	to, err := gaps.Locate(frame, crease.Side)
	if err != nil {
		return veins, box, err
	}
	cut := enhance.Cut(frame, to)
	defer clear(cut.Data)
	if glare(cut) > maxGlare {
		return veins, box, errTooBright
	}
	veins = enhance.Veins(cut)
	if err := checkDetail(veins); err != nil {
		clear(veins.Data)
		return vec.Matrix{}, box, err
	}
	return veins, to.Reach(crease.Side, crease.Side).Intersect(frame.Bounds()), nil
}

// glare returns the share of pixels that are white.
func glare(grey vec.Matrix) float64 {
	white := 0
	for _, level := range grey.Data {
		if level > 250 {
			white++
		}
	}
	return float64(white) / float64(len(grey.Data))
}

func checkDetail(veins vec.Matrix) error {
	switch fine, coarse := bands(veins); {
	case coarse < minCoarse:
		return errBlank
	case fine < minSharpness*coarse:
		return errBlurred
	}
	return nil
}

// bands returns the root mean square of the detail that a blur of one pixel
// removes, and of what a further blur of two removes.
func bands(veins vec.Matrix) (fine, coarse float64) {
	var filter picture.Filter
	defer filter.Wipe()
	soft, lost := vec.NewMatrix(veins.Rows, veins.Cols), vec.NewMatrix(veins.Rows, veins.Cols)
	defer clear(soft.Data)
	defer clear(lost.Data)
	copy(soft.Data, veins.Data)
	blur := func(sigma float64) float64 {
		copy(lost.Data, soft.Data)
		filter.Blur(soft, soft, picture.Gaussian(sigma))
		vec.AddScaled(lost.Data, -1, soft.Data)
		return math.Sqrt(float64(vec.Dot(lost.Data, lost.Data)) / float64(len(lost.Data)))
	}
	return blur(1), blur(2)
}
