package hand

import (
	"image"
	"math"
	"math/cmplx"
)

const landmarkSide = 224

// The joints, in MediaPipe's order. Each digit has four, from its base to its tip.
const (
	wrist, thumb, index, middle, ring, little = 0, 1, 5, 9, 13, 17
	toTip                                     = 3
	joints                                    = 21
)

var fingers = [...]int{index, middle, ring, little}

// A skeleton is one reading of the landmark network.
type skeleton struct {
	presence float32 // the network's belief, from 0 to 1, that it saw a hand
	right    float32 // its belief that the hand, as pictured, is a right one
	joint    [joints]point
	depth    [joints]float64 // behind the wrist, in the frame's pixels
}

func (f *Finder) read(frame image.Image, view square) (*skeleton, error) {
	outputs, err := view.show(f.landmarker, landmarkSide, frame)
	if err != nil {
		return nil, err
	}
	defer wipe(outputs)
	h := &skeleton{presence: outputs[1][0], right: outputs[2][0]}
	for i := range joints {
		v := outputs[0][3*i:]
		h.joint[i] = view.at(float64(v[0])/landmarkSide-0.5, float64(v[1])/landmarkSide-0.5)
		h.depth[i] = float64(v[2]) / landmarkSide * view.side()
	}
	return h, nil
}

// knuckles returns the mean of the fingers' bases.
func (h *skeleton) knuckles() point {
	return (h.joint[index] + h.joint[middle] + h.joint[ring] + h.joint[little]) / 4
}

// axis runs from the wrist to the knuckles.
func (h *skeleton) axis() point { return h.knuckles() - h.joint[wrist] }

func (h *skeleton) length() float64 { return cmplx.Abs(h.axis()) }

// span runs from the index finger's knuckle to the little finger's.
func (h *skeleton) span() point { return h.joint[little] - h.joint[index] }

// side is 1 if the little finger is on the right when the fingers point up, else -1.
func (h *skeleton) side() float64 { return math.Copysign(1, imag(h.span()/h.axis())) }

// local returns a vector as the hand sees it, in lengths of the axis: the real
// part towards the fingertips, the imaginary part towards the little finger.
func (h *skeleton) local(v point) point {
	v /= h.axis()
	return complex(real(v), imag(v)*h.side())
}

// view frames the hand for another reading. It depends on the palm alone, so
// that it stays put when the fingers move. A palm is about 1.35 spans long,
// which corrects for a wrist that is hidden, and so guessed too near.
func (h *skeleton) view() square {
	view := upright(h.knuckles(), h.axis(), 2.9*max(h.length(), 1.35*cmplx.Abs(h.span())))
	view.centre = view.at(0, 0.02)
	return view
}

// box holds the joints and the flesh around them.
func (h *skeleton) box() image.Rectangle {
	flesh := int(h.length()/8) + 1
	var box image.Rectangle
	for _, p := range h.joint {
		x, y := int(real(p)), int(imag(p))
		box = box.Union(image.Rect(x-flesh, y-flesh, x+flesh, y+flesh))
	}
	return box
}
