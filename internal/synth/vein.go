package synth

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// A hand is measured in spans, the distance between its outer finger gaps, from
// the middle gap and with the fingers towards negative Y.
const (
	veinFrame = 360 // pixels
	veinSpan  = 96  // pixels of the frame, and of the flesh
	fleshSide = 2 * veinSpan
)

// Vein draws a whole open hand in near-infrared light, against a dark ground.
// Captures of one identity differ by up to 15 degrees of turn, 6% of scale and 2%
// of tilt, and in position, stretch, the fingers' spread, light and noise.
func Vein(identity, capture uint64) *image.Gray {
	flesh := veinFlesh(newSource(identity, 0x7665696e))
	rng := newSource(identity^0x7665696e7665696e, capture)
	sin, cos := math.Sincos(rng.between(-15, 15) * math.Pi / 180)
	scale, tilt := rng.between(0.94, 1.06)/veinSpan, rng.between(0.98, 1.02)
	middle := Point{veinFrame/2 + rng.between(-14, 14), 0.42*veinFrame + rng.between(-14, 14)}
	limbs, stretch := newLimbs(rng), newSwell(rng, 2.5)
	level, slope := rng.between(120, 180), Point{rng.between(-0.08, 0.08), rng.between(-0.08, 0.08)}

	img := image.NewGray(image.Rect(0, 0, veinFrame, veinFrame))
	for i := range img.Pix {
		x, y := scale*(float64(i%veinFrame)-middle.X), scale*(float64(i/veinFrame)-middle.Y)
		p := Point{cos*x - sin*y, tilt * (sin*x + cos*y)}
		grey := 14.0
		if depth := limbs.depth(p); depth > 0 {
			slip := 0.006 * stretch.at(p)
			shade := bilinear(flesh, veinSpan*(p.X+1+slip), veinSpan*(p.Y+0.2-slip))
			light := level * (1 + slope.X*x + slope.Y*y) * (0.7 + 0.3*ramp(depth, 0, 0.08))
			grey += (light*(1+shade) - grey) * ramp(depth, 0, 0.02)
		}
		img.Pix[i] = uint8(min(max(grey+rng.between(-2, 2), 0), 255))
	}
	return img
}

// A limb is everything within radius of a line.
type limb struct {
	from, along Point
	radius      float64
}

type limbs []limb

func newLimbs(rng source) limbs {
	l := limbs{
		{Point{0, 2}, Point{0, 3}, 0.65},                             // wrist
		{Point{-0.6, 1.7}, Point{-1, rng.between(-0.9, -0.7)}, 0.24}, // thumb
	}
	for i, length := range []float64{1.4, 1.55, 1.45, 1.15} {
		place := float64(i) - 1.5
		l = append(l, limb{Point{0.49 * place, 0.1}, Point{length * (0.2*place + rng.between(-0.04, 0.04)), -length}, 0.215})
	}
	return l
}

// depth returns how far inside the hand a point is. Outside, it is negative.
func (l limbs) depth(p Point) float64 {
	const corner = 0.25
	x, y := math.Abs(p.X)-0.95+corner, math.Abs(p.Y-1)-1+corner
	outX, outY := max(x, 0), max(y, 0)
	depth := corner - math.Sqrt(outX*outX+outY*outY) - min(max(x, y), 0)
	for _, part := range l {
		x, y := p.X-part.from.X, p.Y-part.from.Y
		t := min(max((x*part.along.X+y*part.along.Y)/(part.along.X*part.along.X+part.along.Y*part.along.Y), 0), 1)
		x, y = x-t*part.along.X, y-t*part.along.Y
		if squared := x*x + y*y; squared < part.radius*part.radius {
			depth = max(depth, part.radius-math.Sqrt(squared))
		}
	}
	return depth
}

// veinFlesh returns how much lighter than average each point of a palm is, as a
// fraction. Deeper veins are fewer, wider and more blurred.
func veinFlesh(rng source) vec.Matrix {
	flesh, layer := vec.NewMatrix(fleshSide, fleshSide), vec.NewMatrix(fleshSide, fleshSide)
	var filter picture.Filter
	for _, kind := range []struct {
		count                int
		length, dark, spread float64
	}{{10, 130, 0.3, 2.8}, {30, 80, 0.16, 1.7}, {90, 30, 0.06, 1.1}} {
		clear(layer.Data)
		for range kind.count {
			// Veins favour the way from the wrist to the fingers.
			start, heading := Point{rng.between(0, fleshSide), rng.between(0, fleshSide)}, rng.sign()*math.Pi/2+0.9*rng.NormFloat64()
			vessel(layer, rng, start, heading, kind.length*rng.between(0.5, 1.5), kind.dark*rng.between(0.4, 1.3))
		}
		filter.Blur(layer, layer, picture.Gaussian(kind.spread))
		vec.AddScaled(flesh.Data, 1, layer.Data)
	}
	addMottle(flesh, rng, 0.9, 0.006)
	addMottle(flesh, rng, 2.5, 0.008)
	addMottle(flesh, rng, 8, 0.02)
	return flesh
}

// vessel darkens a wandering line, which now and then sends off a fainter branch.
func vessel(layer vec.Matrix, rng source, at Point, heading, length, dark float64) {
	bend := 0.0
	for ; length > 0 && at.X >= 0 && at.Y >= 0 && at.X < fleshSide && at.Y < fleshSide; length-- {
		layer.Row(int(at.Y))[int(at.X)] -= float32(dark * ramp(length, 0, 10))
		bend = 0.85*bend + 0.03*rng.NormFloat64()
		heading += bend
		sin, cos := math.Sincos(heading)
		at = Point{at.X + cos, at.Y + sin}
		if rng.IntN(60) == 0 {
			vessel(layer, rng, at, heading+rng.sign()*rng.between(0.5, 1.3), length/2, 0.75*dark)
		}
	}
}
