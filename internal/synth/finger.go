package synth

import (
	"image"
	"math"
	"sync/atomic"

	"keyprint/internal/vec"
)

// Sizes are in pixels at FingerDPI.
const (
	FingerDPI    = 500
	FingerWidth  = 320 // of an impression
	FingerHeight = 400
	TipWidth     = 400 // of a fingertip's skin, of which an impression shows a part
	TipHeight    = 496
)

// lastTip saves growing the ridges again when calls in a row share an identity.
var lastTip atomic.Pointer[Fingertip]

// Finger draws a fingerprint with dark ridges. It is the image of
// NewFingertip(identity).Press(capture).
func Finger(identity, capture uint64) *image.Gray {
	tip := lastTip.Load()
	if tip == nil || tip.identity != identity {
		tip = NewFingertip(identity)
		lastTip.Store(tip)
	}
	return tip.Press(capture).Image
}

// A Fingertip is the skin that all impressions of one finger share. Its
// positions are on the skin, upright, from (0, 0) to (TipWidth, TipHeight).
// It never changes, so goroutines may share it.
type Fingertip struct {
	Pattern Pattern
	Cores   []Point // the upper one first; a plain arch has none
	Deltas  []Point

	identity uint64
	flow     flow
	ridges   vec.Matrix // a clean wave: about 1 on a ridge and -1 in a valley
	relief   vec.Matrix // the same with uneven widths, pores and creases
	pad      Point      // half the width and height of an ordinary contact
}

// NewFingertip grows the finger of an identity.
func NewFingertip(identity uint64) *Fingertip {
	rng := newSource(identity, 0x66696e676572)
	t := &Fingertip{identity: identity, flow: newFlow(rng)}
	t.Pattern, t.Cores, t.Deltas = t.flow.pattern, t.flow.cores, t.flow.deltas
	t.pad = Point{rng.between(122, 152), rng.between(170, 205)}
	t.ridges = doubled(growRidges(&t.flow, rng))
	t.relief = weather(t.ridges, rng)
	return t
}

// Orientation returns the angle of the ridges at p, from 0 to π, clockwise from the X axis.
func (t *Fingertip) Orientation(p Point) float64 { return t.flow.angle(p) }

// Ridge returns the clean pattern at p: about 1 on a ridge and -1 in a valley.
func (t *Fingertip) Ridge(p Point) float64 { return bilinear(t.ridges, p.X, p.Y) }

// weather adds the lasting marks of one skin to its ridges.
func weather(ridges vec.Matrix, rng source) vec.Matrix {
	// Ridges swell, pinch and have ragged edges.
	uneven := vec.NewMatrix(TipHeight/2, TipWidth/2)
	addMottle(uneven, rng, 0.8, rng.between(0.1, 0.22))
	addMottle(uneven, rng, 4, rng.between(0.05, 0.14))
	relief := doubled(uneven)
	vec.AddScaled(relief.Data, 1, ridges.Data)

	poreDepth := rng.between(0.4, 1.5)
	for range int(rng.between(4000, 11000)) {
		p := Point{rng.between(0, TipWidth), rng.between(0, TipHeight)}
		if bilinear(ridges, p.X, p.Y) > 0.85 {
			dent(relief, p, rng.between(1.5, 2.4), poreDepth*rng.between(0.6, 1.2))
		}
	}
	// Most fingers have a crease or two, and a few have many. Most run across.
	for range int(2 * rng.ExpFloat64()) {
		middle := Point{rng.between(40, TipWidth-40), rng.between(80, TipHeight)}
		sin, cos := math.Sincos(0.6 * rng.NormFloat64())
		half, bend, radius := rng.between(15, 90), rng.between(-10, 10), rng.between(1.8, 4)
		for along := -half; along < half; along += radius / 2 {
			taper := 1 - along*along/(half*half)
			p := Point{middle.X + along*cos - bend*taper*sin, middle.Y + along*sin + bend*taper*cos}
			dent(relief, p, radius, taper)
		}
	}
	return relief
}

// dent lowers a round patch, most deeply in its middle.
func dent(relief vec.Matrix, p Point, radius, depth float64) {
	for y := max(int(p.Y-radius)+1, 0); y <= min(int(p.Y+radius), relief.Rows-1); y++ {
		for x := max(int(p.X-radius)+1, 0); x <= min(int(p.X+radius), relief.Cols-1); x++ {
			dx, dy := (float64(x)-p.X)/radius, (float64(y)-p.Y)/radius
			relief.Row(y)[x] -= float32(depth * max(1-dx*dx-dy*dy, 0))
		}
	}
}
