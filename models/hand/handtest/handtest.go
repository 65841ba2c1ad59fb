// Package handtest makes webcam frames with a hand in them, for tests and
// measurements, from photographs of hands on a white ground.
package handtest

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// A Place says how to paste a hand. The zero value puts it upright on the left,
// about as large as a face at arm's length.
type Place struct {
	// X and Y are the hand's middle, as shares of the scene's width and height.
	// Both zero means 0.19 and 0.5.
	X, Y float64
	// Size is the longer side of the hand's box, as a share of the scene's height. Zero means 0.5.
	Size float64
	// Turn is clockwise, in degrees.
	Turn float64
	// Mirror makes a left hand of a right.
	Mirror bool
}

// Beside returns a copy of scene with the hand pasted on it.
func Beside(scene, hand image.Image, at Place) *image.RGBA {
	if at.X == 0 && at.Y == 0 {
		at.X, at.Y = 0.19, 0.5
	}
	if at.Size == 0 {
		at.Size = 0.5
	}
	b := scene.Bounds()
	frame := image.NewRGBA(b)
	draw.Draw(frame, b, scene, b.Min, draw.Src)
	if skin, box := cutOut(hand); !box.Empty() {
		scale := at.Size * float64(b.Dy()) / float64(max(box.Dx(), box.Dy()))
		x, y := float64(b.Min.X)+at.X*float64(b.Dx()), float64(b.Min.Y)+at.Y*float64(b.Dy())
		draw.BiLinear.Transform(frame, move(box, x, y, scale, at.Turn, at.Mirror), skin, box, draw.Over, nil)
	}
	return frame
}

// Turned returns the whole photograph scaled, turned clockwise by that many
// degrees and perhaps mirrored, on a white ground that is just large enough.
func Turned(photo image.Image, scale, degrees float64, mirror bool) *image.RGBA {
	b := photo.Bounds()
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	sin, cos = scale*math.Abs(sin), scale*math.Abs(cos)
	w, h := cos*float64(b.Dx())+sin*float64(b.Dy()), sin*float64(b.Dx())+cos*float64(b.Dy())
	frame := image.NewRGBA(image.Rect(0, 0, int(w+0.5), int(h+0.5)))
	draw.Draw(frame, frame.Rect, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Transform(frame, move(b, w/2, h/2, scale, degrees, mirror), photo, b, draw.Src, nil)
	return frame
}

// move takes the middle of from to (x, y).
func move(from image.Rectangle, x, y, scale, degrees float64, mirror bool) f64.Aff3 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	m := f64.Aff3{scale * cos, -scale * sin, 0, scale * sin, scale * cos, 0}
	if mirror {
		m[0], m[3] = -m[0], -m[3]
	}
	cx, cy := float64(from.Min.X+from.Max.X)/2, float64(from.Min.Y+from.Max.Y)/2
	m[2], m[5] = x-m[0]*cx-m[1]*cy, y-m[3]*cx-m[4]*cy
	return m
}

// cutOut makes all but the skin transparent, and returns the skin's box. Skin
// is redder than it is green or blue; the ground and its shadows are not.
func cutOut(photo image.Image) (*image.RGBA, image.Rectangle) {
	const minRedness = 10
	b := photo.Bounds()
	skin := image.NewRGBA(b)
	draw.Draw(skin, b, photo, b.Min, draw.Src)
	var box image.Rectangle
	for y := b.Min.Y; y < b.Max.Y; y++ {
		for x := b.Min.X; x < b.Max.X; x++ {
			if c := skin.RGBAAt(x, y); int(c.R)-int(min(c.G, c.B)) < minRedness || c.R < c.G {
				skin.SetRGBA(x, y, color.RGBA{})
			} else {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return skin, box
}
