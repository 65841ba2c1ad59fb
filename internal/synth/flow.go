package synth

import "math"

// A Pattern is a class of fingerprint.
type Pattern int

// A left loop opens to the left, and has its delta on the right.
const (
	Arch Pattern = iota
	TentedArch
	LeftLoop
	RightLoop
	Whorl
	DoubleLoop
)

// patternShares are roughly those of people's fingers, and add up to 1.
var patternShares = [...]float64{Arch: 0.04, TentedArch: 0.03, LeftLoop: 0.33, RightLoop: 0.32, Whorl: 0.21, DoubleLoop: 0.07}

// The ridge period stays within these, in pixels.
const minPeriod, maxPeriod = 8.0, 11.5

// A flow is the direction and spacing of a finger's ridges. The direction turns
// half a circle round each core, and half a circle back round each delta.
type flow struct {
	pattern       Pattern
	cores, deltas []Point
	centre        Point
	base          float64 // the Y below which ridges run straight across
	dome          float64 // how steeply ridges fall away to the sides
	hump          float64 // the half width of a plain arch's rise, or 0
	lean          float64 // of the dome's axis, in X for each Y
	twist         float64 // radians at the centre, which make rings a spiral
	tall          float64 // how much the pattern is drawn out along the finger
	round         float64 // radians by which a core's pointed arch becomes a hairpin
	period        float64
	wander        float64 // radians
	bends, widths swell
}

func newFlow(rng source) flow {
	f := flow{
		centre: Point{TipWidth/2 + rng.between(-22, 22), TipHeight/2 + rng.between(-40, 20)},
		dome:   rng.between(0.5, 1.05),
		lean:   rng.between(-0.15, 0.15),
		tall:   rng.between(1.05, 1.6),
		period: rng.between(8.5, 10.2),
		wander: rng.between(0.03, 0.07),
		bends:  newSwell(rng, 260),
		widths: newSwell(rng, 220),
	}
	for draw := rng.Float64(); f.pattern < DoubleLoop && draw >= patternShares[f.pattern]; f.pattern++ {
		draw -= patternShares[f.pattern]
	}
	// polar takes its angle from straight down, towards the right.
	polar := func(distance, angle float64) Point {
		sin, cos := math.Sincos(angle)
		return Point{f.centre.X + distance*sin, f.centre.Y + distance*cos}
	}
	switch f.pattern {
	case Arch:
		f.base, f.hump = f.centre.Y+rng.between(90, 150), rng.between(35, 75)
	case TentedArch:
		f.cores, f.deltas = []Point{f.centre}, []Point{polar(rng.between(35, 90), rng.between(-0.15, 0.15))}
	case LeftLoop, RightLoop:
		side := 1.0
		if f.pattern == RightLoop {
			side = -1
		}
		f.cores, f.deltas = []Point{f.centre}, []Point{polar(rng.between(70, 195), side*rng.between(0.25, 0.7))}
		f.twist, f.round = side*rng.between(-0.15, 0.1), rng.between(0.2, 0.42)
	case Whorl, DoubleLoop:
		apart, tilt := rng.between(3, 26), rng.between(-0.4, 0.4)
		f.twist = rng.between(-0.2, 0.2)
		if f.pattern == DoubleLoop {
			side := rng.sign()
			apart, tilt, f.twist = rng.between(24, 45), side*rng.between(0.5, 1.1), side*rng.between(0.3, 0.6)
			f.round = rng.between(0.1, 0.25)
		}
		f.cores = []Point{polar(-apart, tilt), polar(apart, tilt)}
		f.deltas = []Point{polar(rng.between(125, 200), -rng.between(0.6, 1)), polar(rng.between(125, 200), rng.between(0.6, 1))}
		f.dome *= 0.35 // two cores make most of a dome themselves
	}
	for _, delta := range f.deltas {
		f.base = max(f.base, delta.Y+50)
	}
	return f
}

// angle returns the ridges' direction at p, from 0 to π.
func (f *flow) angle(p Point) float64 {
	turn := complex(1, 0)
	for _, core := range f.cores {
		turn *= complex(p.X-core.X, (p.Y-core.Y)/f.tall)
	}
	for _, delta := range f.deltas {
		turn *= complex(p.X-delta.X, (delta.Y-p.Y)/f.tall)
	}
	x, y := p.X-f.centre.X, p.Y-f.centre.Y
	across := x + f.lean*y
	slope := f.dome * across / 130
	if f.hump > 0 {
		u := across / f.hump
		slope = 0.6*slope + 1.6*f.dome*u/(1+u*u)*ramp(y, -260, 0)
	}
	slope *= ramp(p.Y, f.base, f.base-150) * (1 - 0.35*ramp(y, -40, -220))
	sin, cos := math.Sincos(math.Atan2(imag(turn), real(turn))/2 + math.Atan(slope/math.Sqrt(f.tall)))
	angle := math.Atan2(f.tall*sin, cos) + f.twist*ramp(x*x+y*y, 110*110, -60*60) + f.wander*f.bends.at(p)
	for _, core := range f.cores {
		dx, dy := p.X-core.X, p.Y-core.Y
		if near := ramp(math.Sqrt(dx*dx+dy*dy), 130, 0); near > 0 {
			angle += f.round * near * math.Sin(2*(angle-math.Atan2(dy, dx)))
		}
	}
	return angle - math.Pi*math.Floor(angle/math.Pi)
}

// spacing returns the ridge period at p. Ridges are broader near the joint.
func (f *flow) spacing(p Point) float64 {
	period := f.period * (1 + 0.04*f.widths.at(p) + 0.13*ramp(p.Y, f.base-70, f.base+40))
	return min(max(period, minPeriod), maxPeriod)
}
