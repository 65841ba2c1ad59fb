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
	right    float32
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

// breadth is the knuckles' span, square to the axis.
func (h *skeleton) breadth() float64 {
	return math.Abs(imag((h.joint[little]-h.joint[index])/h.axis())) * h.length()
}

// view frames an open hand for another reading. It depends on the palm alone,
// so that it stays put when the fingers move.
func (h *skeleton) view() square {
	const zoom, lift = 2.9, 0.95 // in lengths of the axis, the latter from the wrist
	return upright(h.joint[wrist]+lift*h.axis(), h.axis(), zoom*h.length())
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
