package palm

import (
	"image"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/internal/crease"
)

// Check is the model's quality check alone, for other models of a cropped palm.
// The error is a *models.Hint.
func Check(frame image.Image) error {
	if hint := checkShape(frame.Bounds()); hint != nil {
		return hint
	}
	grey, g := vec.NewMatrix(crease.Side, crease.Side), new(gauge)
	defer clear(grey.Data)
	defer g.wipe()
	picture.Resize(grey, frame)
	if hint := g.measure(grey).hint(); hint != nil {
		return hint
	}
	return nil
}
