package hand

import (
	"image"
	"math"
	"math/cmplx"

	"keyprint/models"
)

// Beside each limit is roughly what hand-11k's open hands span, alone and pasted
// beside faces. Lengths are in lengths of the axis, and angles in radians.
const (
	minGlimpse  = 0.7  // presence at the first reading: 0.98 and up
	minPresence = 0.95 // at the second: 0.98 and up; a forehead gave 0.87
	minStraight = 0.96 // a finger's reach over its bones: 0.99 and up
	maxSplay    = 1.0  // between a finger and the axis: up to 0.75
	minThumb    = 0.6  // the thumb's reach: 0.64 and up
	minThumbOut = 0.05 // its tip, beyond the index finger's knuckle: 0.12 and up
	minBreadth  = 0.48 // the span, square to the axis: 0.55 and up
	maxBreadth  = 1.25 // up to 1.08
	maxSkew     = 0.6  // the span along the axis, over its breadth: up to 0.47
	maxRoll     = 0.3  // the span's depth over its length: up to 0.15
	maxBack     = 0.75 // the belief that the back is showing: up to 0.7; backs gave 0.95

	// minLength is in the frame's pixels. In face-lfw, ears pass for hands of under 24.
	minLength = 32
)

// minReach is each finger's, from knuckle to tip: 0.77, 0.83, 0.78 and 0.61 and up.
var minReach = [len(fingers)]float64{0.65, 0.72, 0.66, 0.5}

// fault says why the skeleton is not an open palm, flat to the camera, or is
// nil. Each test is written so that a NaN fails it.
func (h *skeleton) fault(frame image.Rectangle) *models.Hint {
	seen, large := h.presence >= minPresence, h.length() >= minLength
	switch {
	case !seen:
		return errNoHand
	case !large:
		return errTooSmall
	case !h.within(frame):
		return errCutOff
	case !h.open():
		return errNotOpen
	case !h.flat():
		return errNotFlat
	case !h.facing():
		return errBack
	}
	return nil
}

// within says whether the fingers are in view, but for their very tips. The
// network guesses those that are not.
func (h *skeleton) within(frame image.Rectangle) bool {
	for _, base := range fingers {
		if !inside(h.joint[base], frame, 0) || !inside(h.joint[base+1], frame, 0) || !inside(h.joint[base+toTip], frame, h.length()/5) {
			return false
		}
	}
	return true
}

func (h *skeleton) open() bool {
	open := cmplx.Abs(h.reach(thumb)) >= minThumb && -imag(h.local(h.joint[thumb+toTip]-h.joint[index])) >= minThumbOut
	for i, base := range fingers {
		var bones float64
		for j := base; j < base+toTip; j++ {
			bones += cmplx.Abs(h.joint[j+1]-h.joint[j]) / h.length()
		}
		reach, splay := cmplx.Polar(h.reach(base))
		open = open && reach >= minReach[i] && reach >= minStraight*bones && math.Abs(splay) <= maxSplay
	}
	return open
}

func (h *skeleton) reach(base int) point { return h.local(h.joint[base+toTip] - h.joint[base]) }

func (h *skeleton) flat() bool {
	span := h.local(h.span())
	return imag(span) >= minBreadth && imag(span) <= maxBreadth && math.Abs(real(span)) <= maxSkew*imag(span) &&
		math.Abs(h.depth[little]-h.depth[index]) <= maxRoll*cmplx.Abs(h.span())
}

// facing tells a palm from the back of the other hand, which has the same
// outline. A hand that props up a head shows its back.
func (h *skeleton) facing() bool {
	return 0.5+(float64(h.right)-0.5)*h.side() <= maxBack
}
