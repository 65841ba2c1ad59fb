package synth

import "math"

// An ordinary touch stays within these. A rough one goes further.
const (
	maxTurn  = 20 * math.Pi / 180
	maxShift = 32 // pixels
)

// A Pose is how a finger lay on the reader.
type Pose struct {
	// Turn is the angle, clockwise in radians, by which the skin appears turned.
	Turn float64

	sin, cos   float64
	middle     Point // the image's point that shows the middle of the skin
	scale      Point
	drag       Point   // how far the rim of the contact slid while its middle stuck
	wring      float64 // the same, as a turn
	elastic    float64 // pixels
	warpX      swell
	warpY      swell
	patch, pad Point // the contact's centre on the skin, and half its size
	outline    swell
}

// newPose takes a vigour of 1 for an ordinary touch.
func newPose(rng source, pad Point, vigour float64) Pose {
	// Small movements are more common than large ones.
	spread := func(limit float64) float64 { return vigour * limit * (rng.Float64() - rng.Float64()) }
	size := 1 + spread(0.1) - 0.15*(vigour-1)
	p := Pose{
		Turn:    spread(maxTurn),
		scale:   Point{1 + spread(0.03), 1 + spread(0.03)},
		drag:    Point{spread(6), spread(8)},
		wring:   spread(0.045),
		elastic: vigour * rng.between(0.5, 1.2),
		warpX:   newSwell(rng, 240),
		warpY:   newSwell(rng, 240),
		patch:   Point{TipWidth/2 + spread(maxShift), TipHeight/2 + spread(1.3*maxShift)},
		pad:     Point{pad.X * size, pad.Y * size * (1 + spread(0.06))},
		outline: newSwell(rng, 200),
	}
	p.sin, p.cos = math.Sincos(p.Turn)
	// The contact lands near the middle of the reader, whichever skin it is.
	p.middle = Point{
		FingerWidth/2 + TipWidth/2 - p.patch.X + spread(maxShift),
		FingerHeight/2 + TipHeight/2 - p.patch.Y + spread(maxShift),
	}
	return p
}

// ToSkin returns the point of the fingertip that a point of the image shows.
func (p *Pose) ToSkin(at Point) Point {
	dx, dy := at.X-p.middle.X, at.Y-p.middle.Y
	s := Point{TipWidth/2 + p.scale.X*(p.cos*dx+p.sin*dy), TipHeight/2 + p.scale.Y*(p.cos*dy-p.sin*dx)}
	x, y := s.X-p.patch.X, s.Y-p.patch.Y
	slip := ramp(math.Sqrt(x*x/(p.pad.X*p.pad.X)+y*y/(p.pad.Y*p.pad.Y)), 0.25, 1.15)
	return Point{
		s.X + slip*(p.drag.X-p.wring*y) + p.elastic*p.warpX.at(s),
		s.Y + slip*(p.drag.Y+p.wring*x) + p.elastic*p.warpY.at(s),
	}
}

// ToImage is the inverse of ToSkin. The result may lie outside the image.
func (p *Pose) ToImage(skin Point) Point {
	at := p.middle
	for range 12 { // the stretch is slight, so each round leaves a small part of the error
		s := p.ToSkin(at)
		dx, dy := skin.X-s.X, skin.Y-s.Y
		at = Point{at.X + p.cos*dx - p.sin*dy, at.Y + p.sin*dx + p.cos*dy}
	}
	return at
}

// Contact returns how fully a point of the skin touched the reader, from 0 to 1.
func (p *Pose) Contact(skin Point) float64 {
	x, y := (skin.X-p.patch.X)/p.pad.X, (skin.Y-p.patch.Y)/p.pad.Y
	x *= 1 - 0.12*min(max(y, -1), 1) // narrower at the tip
	radius := math.Sqrt(x*x+y*y-0.45*x*x*y*y/(1+x*x*y*y)) + 0.025*p.outline.at(skin)
	margin := min(skin.X, TipWidth-skin.X, skin.Y, TipHeight-skin.Y)
	return ramp(radius, 1.1, 0.86) * ramp(margin, 2, 24)
}
