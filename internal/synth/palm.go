package synth

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

const (
	palmSide = 128 // pixels, as in the Tongji set
	skinSide = 160 // leaves room for the pose to move
)

// Palm draws a cropped palm. Captures of one identity differ by up to 4 pixels
// of shift, 3 degrees of turn and 3% of scale, and in light and noise.
func Palm(identity, capture uint64) *image.Gray {
	skin := palmSkin(newSource(identity, 0x70616c6d))
	rng := newSource(identity^0x9e3779b97f4a7c15, capture)
	sin, cos := math.Sincos(rng.between(-3, 3) * math.Pi / 180)
	scale := rng.between(0.97, 1.03)
	centreX, centreY := skinSide/2+rng.between(-4, 4), skinSide/2+rng.between(-4, 4)
	level, slopeX, slopeY := rng.between(110, 170), rng.between(-0.002, 0.002), rng.between(-0.002, 0.002)

	img := image.NewGray(image.Rect(0, 0, palmSide, palmSide))
	for i := range img.Pix {
		x, y := float64(i%palmSide-palmSide/2), float64(i/palmSide-palmSide/2)
		shade := bilinear(skin, centreX+scale*(cos*x-sin*y), centreY+scale*(sin*x+cos*y))
		light := level * (1 + slopeX*x + slopeY*y - 1e-5*(x*x+y*y))
		img.Pix[i] = uint8(min(max(light*(1+shade)+1.5*rng.NormFloat64(), 0), 255))
	}
	return img
}

// principalLines are the heart, head and life lines of a typical palm, as
// quadratic Bézier curves in fractions of the skin's side.
var principalLines = [3][3]Point{
	{{0.25, 0.12}, {0.5, 0.36}, {1, 0.3}},
	{{0, 0.32}, {0.45, 0.38}, {0.8, 0.62}},
	{{0, 0.38}, {0.5, 0.5}, {0.52, 1}},
}

// palmSkin returns how much lighter than average each point of a palm is, as a fraction.
func palmSkin(rng source) vec.Matrix {
	skin := vec.NewMatrix(skinSide, skinSide)
	for _, line := range principalLines {
		for i, p := range line {
			line[i] = Point{skinSide * (p.X + rng.between(-0.13, 0.13)), skinSide * (p.Y + rng.between(-0.13, 0.13))}
		}
		crease(skin, line, rng.between(0.45, 0.75))
	}
	for range 130 {
		middle := Point{rng.between(0, skinSide), rng.between(0, skinSide)}
		sin, cos := math.Sincos(rng.between(0, math.Pi))
		half, bend := rng.between(8, 28), rng.between(-6, 6)
		crease(skin, [3]Point{
			{middle.X - half*cos, middle.Y - half*sin},
			{middle.X - bend*sin, middle.Y + bend*cos},
			{middle.X + half*cos, middle.Y + half*sin},
		}, rng.between(0.08, 0.32))
	}
	new(picture.Filter).Blur(skin, skin, picture.Gaussian(1.2))
	addMottle(skin, rng, 1.5, 0.025)
	addMottle(skin, rng, 8, 0.04)
	return skin
}

// crease darkens a curve one pixel wide, fading out at both ends.
func crease(skin vec.Matrix, curve [3]Point, depth float64) {
	a, b, c := curve[0], curve[1], curve[2]
	steps := int(2 * math.Hypot(c.X-a.X, c.Y-a.Y))
	for i := range steps {
		t := float64(i) / float64(steps)
		u := 1 - t
		x, y := int(u*u*a.X+2*u*t*b.X+t*t*c.X), int(u*u*a.Y+2*u*t*b.Y+t*t*c.Y)
		if x >= 0 && x < skin.Cols && y >= 0 && y < skin.Rows {
			skin.Row(y)[x] -= float32(depth * math.Sqrt(t*u))
		}
	}
}
