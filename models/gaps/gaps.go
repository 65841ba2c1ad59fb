// Package gaps locates the palm in a grey frame of a hand against a dark ground,
// from the gaps between its fingers. The hand may lie at any angle and size, and
// its fingertips and wrist may be out of view. It holds nothing fitted, judges
// no image quality, and keeps nothing of a frame.
package gaps

import (
	"image"
	"math"
	"math/cmplx"

	"keyprint/internal/picture"
	"keyprint/models"
)

// The reasons for finding no palm.
var (
	ErrTooDark = &models.Hint{Code: "too-dark", Text: "the image is too dark: bring your palm nearer to the camera's light"}
	ErrNoHand  = &models.Hint{Code: "no-hand", Text: "no hand is in view: show your palm with the fingers spread, against a dark background"}
	errCutOff  = &models.Hint{Code: "cut-off", Text: "part of the palm is out of view: move it to the middle, or further away"}
	errTooFar  = &models.Hint{Code: "too-small", Text: "the palm is too small: move closer"}
)

// The square is measured in spans: the distance from the gap beside the index
// finger to the gap beside the little finger.
const (
	squareSide  = 1.25
	squareStart = 0.1 // from the line through the gaps
	// overhang is the share of the square's side that may leave the frame at each edge.
	overhang = 0.16
	minSpan  = 40 // pixels of the frame
)

// Locate returns the map from a side×side crop, with the fingers above it, to the
// palm in the frame. The error is a *models.Hint.
func Locate(frame image.Image, side int) (picture.Affine, error) {
	if min(frame.Bounds().Dx(), frame.Bounds().Dy()) < minSpan {
		return picture.Affine{}, ErrNoHand
	}
	s := newSilhouette(frame)
	defer s.wipe()
	left, right, err := s.outerGaps()
	if err != nil {
		return picture.Affine{}, err
	}
	left, right = s.toFrame(left), s.toFrame(right)
	across := right - left
	if cmplx.Abs(across) < minSpan {
		return picture.Affine{}, errTooFar
	}
	corner := (left+right)/2 + across*complex(-squareSide/2, squareStart)
	for _, inner := range []complex128{0, 1, 1i, 1 + 1i} {
		p := corner + across*squareSide*(inner*(1-2*overhang)+complex(overhang, overhang))
		if !image.Pt(int(math.Floor(real(p))), int(math.Floor(imag(p)))).In(frame.Bounds()) {
			return picture.Affine{}, errCutOff
		}
	}
	step := complex64(across * complex(squareSide/float64(side), 0))
	return picture.Affine{
		XX: real(step), XY: -imag(step), X0: float32(real(corner)),
		YX: imag(step), YY: real(step), Y0: float32(imag(corner)),
	}, nil
}

// Crop returns the square that Locate finds, of a grey frame. The caller wipes its pixels.
func Crop(frame image.Image, side int) (*image.Gray, error) {
	to, err := Locate(frame, side)
	if err != nil {
		return nil, err
	}
	planes := make([]float32, 3*side*side)
	defer clear(planes)
	picture.Warp(planes, side, side, frame, to)
	crop := image.NewGray(image.Rect(0, 0, side, side))
	for i, green := range planes[side*side : 2*side*side] {
		crop.Pix[i] = uint8(green + 0.5)
	}
	return crop, nil
}
