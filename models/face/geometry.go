package face

import (
	"image"
	"math"

	"keyprint/internal/picture"
)

// A box is an upright rectangle around a centre.
type box struct {
	centre        picture.Point
	width, height float32
}

func boxOf(r image.Rectangle) box {
	centre := picture.Point{X: float32(r.Min.X+r.Max.X) / 2, Y: float32(r.Min.Y+r.Max.Y) / 2}
	return box{centre, float32(r.Dx()), float32(r.Dy())}
}

func (b box) area() float32 { return b.width * b.height }

func (b box) scaled(by float32) box { return box{b.centre, by * b.width, by * b.height} }

// overlap returns the area that two boxes share.
func (b box) overlap(c box) float32 {
	span := func(distance, p, q float32) float32 { return max(0, min(p, q, (p+q)/2-max(distance, -distance))) }
	return span(b.centre.X-c.centre.X, b.width, c.width) * span(b.centre.Y-c.centre.Y, b.height, c.height)
}

// agreement is the intersection over the union.
func (b box) agreement(c box) float32 {
	shared := b.overlap(c)
	return shared / (b.area() + c.area() - shared)
}

func (b box) rectangle() image.Rectangle {
	round := func(v float32) int { return int(math.Round(float64(v))) }
	x, y := b.centre.X, b.centre.Y
	return image.Rect(round(x-b.width/2), round(y-b.height/2), round(x+b.width/2), round(y+b.height/2))
}

// landmarks are the eyes, the tip of the nose and the corners of the mouth.
// Each pair goes from the picture's left to its right.
type landmarks [5]picture.Point

// cropSide is the side of the embedder's input, in pixels.
const cropSide = 112

// standard is ArcFace's template, with half a pixel added for picture.Point.
var standard = landmarks{
	{X: 38.7946, Y: 52.1963}, {X: 74.0318, Y: 52.0014}, {X: 56.5252, Y: 72.2366}, {X: 42.0493, Y: 92.8655}, {X: 71.2299, Y: 92.7041},
}

// alignment returns the turn, zoom and shift that take the standard landmarks
// closest to these, by least squares.
func (l *landmarks) alignment() picture.Affine {
	var from, to complex64
	for i := range l {
		from += complex(standard[i].X, standard[i].Y) / 5
		to += complex(l[i].X, l[i].Y) / 5
	}
	var product, norm complex64
	for i := range l {
		d := complex(standard[i].X, standard[i].Y) - from
		conjugate := complex(real(d), -imag(d))
		product += conjugate * (complex(l[i].X, l[i].Y) - to)
		norm += conjugate * d
	}
	z := product / norm
	shift := to - z*from
	return picture.Affine{XX: real(z), XY: -imag(z), X0: real(shift), YX: imag(z), YY: real(z), Y0: imag(shift)}
}

// A framing is a square crop, in the pixels of the standard one.
type framing struct {
	side int
	// zoom is how many standard pixels each of its own spans, and drop how far
	// its centre lies below the standard one's.
	zoom, drop float32
}

// of returns the framing's map, given the standard crop's.
func (f framing) of(aligned picture.Affine) picture.Affine {
	start := cropSide/2 - f.zoom*float32(f.side)/2
	origin := aligned.At(picture.Point{X: start, Y: start + f.drop})
	return picture.Affine{
		XX: f.zoom * aligned.XX, XY: f.zoom * aligned.XY, X0: origin.X,
		YX: f.zoom * aligned.YX, YY: f.zoom * aligned.YY, Y0: origin.Y,
	}
}

// stretch returns the map of a crop of that size which shows a part of the frame.
func stretch(part image.Rectangle, size image.Point) picture.Affine {
	return picture.Affine{
		XX: float32(part.Dx()) / float32(size.X), X0: float32(part.Min.X),
		YY: float32(part.Dy()) / float32(size.Y), Y0: float32(part.Min.Y),
	}
}
