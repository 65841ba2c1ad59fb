package hand

import (
	"image"
	"math"
	"math/cmplx"
	"sync"

	"keyprint/internal/picture"
	"keyprint/models/onnx"
)

// A point is x+yi in a frame, with y downwards. A product turns and scales it.
type point = complex128

func inside(p point, r image.Rectangle, margin float64) bool {
	x, y := real(p), imag(p)
	return x >= float64(r.Min.X)-margin && x <= float64(r.Max.X)+margin && y >= float64(r.Min.Y)-margin && y <= float64(r.Max.Y)+margin
}

func scaled(p point, by float64) point { return p * complex(by, 0) }

// A square is a part of a frame, at any rotation.
type square struct {
	centre point
	across point // from its left side to its right
}

// upright returns the square whose top lies in the direction up.
func upright(centre, up point, side float64) square {
	return square{centre, cmplx.Rect(side, cmplx.Phase(up*1i))}
}

func (s square) side() float64 { return cmplx.Abs(s.across) }

// at returns the point that is x sides right of the centre and y sides below it.
func (s square) at(x, y float64) point { return s.centre + s.across*complex(x, y) }

// nudged moves the square into the frame, if a move of limit sides is enough.
func (s square) nudged(frame image.Rectangle, limit float64) (square, bool) {
	reach := (math.Abs(real(s.across)) + math.Abs(imag(s.across))) / 2
	clamp := func(v float64, low, high int) float64 { return min(max(v, float64(low)+reach), float64(high)-reach) }
	to := complex(clamp(real(s.centre), frame.Min.X, frame.Max.X), clamp(imag(s.centre), frame.Min.Y, frame.Max.Y))
	fits := 2*reach <= float64(min(frame.Dx(), frame.Dy()))
	return square{to, s.across}, fits && cmplx.Abs(to-s.centre) <= limit*s.side()
}

// cut fills dst with the square's red, green and blue planes, of side×side pixels each.
func (s square) cut(dst []float32, side int, frame image.Image) {
	step, corner := complex64(scaled(s.across, 1/float64(side))), complex64(s.at(-0.5, -0.5))
	picture.Warp(dst, side, side, frame, picture.Affine{
		XX: real(step), XY: -imag(step), X0: real(corner),
		YX: imag(step), YY: real(step), Y0: imag(corner),
	})
}

// A canvas has room for the largest crop. The pool holds only wiped ones.
type canvas [3 * landmarkSide * landmarkSide]float32

var canvases = sync.Pool{New: func() any { return new(canvas) }}

func (c *canvas) release() {
	clear(c[:])
	canvases.Put(c)
}

// show runs a network on the square. The caller wipes the outputs.
func (s square) show(net *onnx.Net, side int, frame image.Image) ([][]float32, error) {
	c := canvases.Get().(*canvas)
	defer c.release()
	input := c[:3*side*side]
	s.cut(input, side, frame)
	for i := range input {
		input[i] *= 1.0 / 255
	}
	return net.Run(input, 1, 3, int64(side), int64(side))
}

func wipe(outputs [][]float32) {
	for _, output := range outputs {
		clear(output)
	}
}
