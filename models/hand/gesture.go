package hand

import (
	"image"
	"math/cmplx"

	"keyprint/models"
)

const (
	// minGlimpse is the presence that earns a second reading.
	minGlimpse  = 0.3
	minPresence = 0.85
	minLength   = 24
	minBreadth  = 0.42
	maxBreadth  = 1.1
	minStraight = 0.93
	maxSplay    = 1.0
)

var minReach = [len(fingers)]float64{0.62, 0.7, 0.62, 0.48}

// fault says why the skeleton is not an open hand, flat to the camera, or is nil.
func (h *skeleton) fault(frame image.Rectangle) *models.Hint {
	// Each limit is written so that a NaN fails it.
	if !(h.presence >= minPresence) {
		return errNoHand
	}
	if !(h.length() >= minLength) {
		return errTooSmall
	}
	for _, base := range fingers {
		if !inside(h.joint[base], frame, 0) || !inside(h.joint[base+toTip], frame, 0) {
			return errCutOff
		}
	}
	for i, base := range fingers {
		reach := (h.joint[base+toTip] - h.joint[base]) / h.axis()
		if !(cmplx.Abs(reach) >= minReach[i] && h.straightness(base) >= minStraight && max(cmplx.Phase(reach), -cmplx.Phase(reach)) <= maxSplay) {
			return errNotOpen
		}
	}
	if shape := h.breadth() / h.length(); !(shape >= minBreadth && shape <= maxBreadth) {
		return errNotFlat
	}
	return nil
}

// straightness is a digit's reach over the length of its bones.
func (h *skeleton) straightness(base int) float64 {
	var bones float64
	for i := base; i < base+toTip; i++ {
		bones += cmplx.Abs(h.joint[i+1] - h.joint[i])
	}
	return cmplx.Abs(h.joint[base+toTip]-h.joint[base]) / bones
}
