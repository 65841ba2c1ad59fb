package synth

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

const (
	eyeWidth, eyeHeight = 320, 240
	// The stroma is kept unwrapped, from the pupil outwards.
	stromaRows, stromaCols = 48, 384
)

// An EyePose is how one capture shows an eye. Lengths are in pixels, and angles in radians.
type EyePose struct {
	Centre, PupilCentre Point
	Radius, PupilRadius float64
	// Turn is clockwise.
	Turn float64
	// Upper and Lower are the lids' distances from the centre, in radii. The eye is shut if they sum to 0.
	Upper, Lower float64
	// Iris and Skin are grey levels.
	Iris, Skin  float64
	Blur, Noise float64
	// Lamps is how many reflections lie in the pupil. Several make a ring.
	Lamps int
}

// Eye draws an eye in near-infrared light. Captures of one identity differ in
// place, size, dilation, lids, lashes, reflections, light, blur and noise, and by up to 8 degrees of turn.
func Eye(identity, capture uint64) *image.Gray {
	return EyeAt(identity, capture, PoseEye(identity, capture))
}

// PoseEye returns the pose in which Eye draws that capture.
func PoseEye(identity, capture uint64) EyePose {
	own, rng := newSource(identity, 0x657965), newSource(identity^0x6a09e667f3bcc908, capture)
	radius, light := own.between(50, 60)*rng.between(0.95, 1.05), rng.between(0.8, 1.15)
	centre := Point{eyeWidth/2 + rng.between(-30, 30), eyeHeight/2 + rng.between(-20, 20)}
	return EyePose{
		Centre: centre, PupilCentre: Point{centre.X + radius*own.between(-0.07, 0.07), centre.Y + radius*own.between(-0.04, 0.03)},
		Radius: radius, PupilRadius: radius * own.between(0.3, 0.46) * rng.between(0.87, 1.13),
		Turn:  rng.between(-4, 4) * math.Pi / 180,
		Upper: own.between(0.55, 0.9) + rng.between(-0.1, 0.1), Lower: own.between(0.75, 1) + rng.between(-0.06, 0.06),
		Iris: light * own.between(60, 125), Skin: light * own.between(120, 220),
		Blur: rng.between(0.6, 1.1), Noise: rng.between(1, 2), Lamps: []int{1, 1, 2, 8}[rng.IntN(4)],
	}
}

// EyeAt draws that capture in another pose.
func EyeAt(identity, capture uint64, pose EyePose) *image.Gray {
	rng := newSource(identity^0xbb67ae8584caa73b, capture)
	stroma, twist, shade := newStroma(newSource(identity, 0x69726973)), newSwell(rng, 120), newSwell(rng, 260)
	canvas := vec.NewMatrix(eyeHeight, eyeWidth)
	for x := range eyeWidth {
		top, bottom := pose.lids(float64(x))
		for y := range eyeHeight {
			p := Point{float64(x), float64(y)}
			// Skin is darker at the lids' rims, and in the fold above the eye.
			level := pose.Skin * (0.6 + 0.4*ramp(max(top-p.Y, 2*(p.Y-bottom)), 0, 9)) * (0.85 + 0.15*ramp(math.Abs(top-p.Y-22), 0, 4))
			if p.Y > top && p.Y < bottom {
				level = pose.eyeball(p, stroma, &twist) * (0.8 + 0.2*ramp(p.Y-top, 0, 10))
			}
			canvas.Row(y)[x] = float32(level * (1 + 0.05*shade.at(p)))
		}
	}
	pose.addReflections(canvas, rng)
	pose.addLashes(canvas, rng)
	new(picture.Filter).Blur(canvas, canvas, picture.Gaussian(pose.Blur))
	img := image.NewGray(image.Rect(0, 0, eyeWidth, eyeHeight))
	for i, level := range canvas.Data {
		img.Pix[i] = uint8(min(max(float64(level)+pose.Noise*rng.NormFloat64(), 0), 255))
	}
	return img
}

// lids returns the heights of the lids' rims in a column.
func (e EyePose) lids(x float64) (top, bottom float64) {
	u := (x - e.Centre.X) / e.Radius
	middle, open := e.Centre.Y+e.Radius*(0.15+u*e.Turn), e.Radius*max(1-u*u/4.4, 0)
	return middle - open*(e.Upper+0.15), middle + open*(e.Lower-0.15)
}

func (e EyePose) eyeball(p Point, stroma vec.Matrix, twist *swell) float64 {
	sclera := max(0.95*e.Skin, 1.6*e.Iris)
	pastLimbus := math.Hypot(p.X-e.Centre.X, p.Y-e.Centre.Y) - e.Radius
	if pastLimbus > 3 {
		return sclera
	}
	dx, dy := p.X-e.PupilCentre.X, p.Y-e.PupilCentre.Y
	pastPupil := math.Hypot(dx, dy) - e.PupilRadius
	turns := (math.Atan2(dy, dx)-e.Turn+0.006*twist.at(p))/(2*math.Pi) + 1
	iris := e.Iris * (1 + bilinear(stroma, (turns-math.Floor(turns))*stromaCols, pastPupil/(pastPupil-pastLimbus)*stromaRows))
	return 0.2*e.Iris + (iris-0.2*e.Iris)*ramp(pastPupil, -0.7, 0.7) + (sclera-iris)*ramp(pastLimbus, -3, 3)
}

// newStroma returns how much lighter than average each point of an iris is, as a fraction.
func newStroma(rng source) vec.Matrix {
	stroma := vec.NewMatrix(stromaRows, stromaCols)
	addMottle(stroma, rng, 1.5, 0.05)
	addMottle(stroma, rng, 4, 0.04)
	// Fibres run outwards, and crypts are short, wide and dark.
	for i := range 330 {
		length, width, depth := rng.between(5, 16), rng.between(1, 2.5), rng.between(-0.12, 0.12)
		if i < 30 {
			length, width, depth = rng.between(2, 6), rng.between(2, 5), rng.between(-0.3, -0.1)
		}
		x0, y0 := rng.between(0, stromaCols), rng.between(0, stromaRows)
		for y := max(int(y0-length), 0); y < min(int(y0+length)+1, stromaRows); y++ {
			for x := int(x0 - width); x <= int(x0+width); x++ {
				stroma.Row(y)[(x+stromaCols)%stromaCols] += float32(depth * ramp(math.Hypot((float64(x)-x0)/width, (float64(y)-y0)/length), 1, 0))
			}
		}
	}
	// The pattern fades towards the limbus.
	contrast := rng.between(0.6, 1.2)
	for i := range stroma.Data {
		stroma.Data[i] *= float32(contrast * (1 - 0.5*float64(i)/float64(len(stroma.Data))))
	}
	return stroma
}

func (e EyePose) addReflections(canvas vec.Matrix, rng source) {
	ring, size, phase := e.PupilRadius*rng.between(0.4, 0.65), rng.between(2, 3), rng.between(0, 1)
	for lamp := range e.Lamps {
		sin, cos := math.Sincos(2 * math.Pi * (phase + float64(lamp)/float64(e.Lamps)))
		spot := Point{e.PupilCentre.X + ring*cos, e.PupilCentre.Y + ring*sin}
		if top, bottom := e.lids(spot.X); spot.Y < top || spot.Y > bottom {
			continue
		}
		for y := max(int(spot.Y)-4, 0); y < min(int(spot.Y)+5, eyeHeight); y++ {
			for x := max(int(spot.X)-4, 0); x < min(int(spot.X)+5, eyeWidth); x++ {
				canvas.Row(y)[x] += float32(300 * ramp(math.Hypot(float64(x)-spot.X, float64(y)-spot.Y), size+0.7, size-0.7))
			}
		}
	}
}

func (e EyePose) addLashes(canvas vec.Matrix, rng source) {
	dark, droop := vec.NewMatrix(eyeHeight, eyeWidth), rng.between(0, 0.5)
	for range 120 {
		u := rng.between(-1.9, 1.9)
		x, length := e.Centre.X+u*e.Radius, rng.between(8, 22)
		y, _ := e.lids(x)
		if rng.Float64() > droop {
			length = -length
		}
		lean := 6*u + rng.between(-6, 6)
		crease(dark, [3]Point{{x, y - 2}, {x + lean/3, y + length/2}, {x + lean, y + length}}, rng.between(0.3, 0.7))
	}
	for i, d := range dark.Data {
		canvas.Data[i] *= max(1+d, 0.2)
	}
}
