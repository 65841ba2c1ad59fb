package synth

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// An Impression is one touch of a finger on a reader.
type Impression struct {
	Image *image.Gray
	Pose
}

// Press draws an ordinary touch: one that a reader would enrol.
func (t *Fingertip) Press(capture uint64) *Impression { return t.press(capture, 1) }

// PressRoughly draws a careless touch, for training. It moves and stretches up
// to twice as far as Press, shows less skin, and may be very dry or wet.
func (t *Fingertip) PressRoughly(capture uint64) *Impression { return t.press(capture, 2) }

func (t *Fingertip) press(capture uint64, vigour float64) *Impression {
	rng := newSource(t.identity^math.Float64bits(vigour), capture)
	pose := newPose(rng, t.pad, vigour)
	skin, glass := newCondition(rng, vigour), newReader(rng, vigour)

	// What changes slowly is computed on a coarse grid.
	var grid [fields]vec.Matrix
	for i := range grid {
		grid[i] = vec.NewMatrix(FingerHeight/cell+1, FingerWidth/cell+1)
	}
	for i := range grid[0].Data {
		p := Point{float64(i % grid[0].Cols * cell), float64(i / grid[0].Cols * cell)}
		s := pose.ToSkin(p)
		contact := pose.Contact(s)
		level, ink := skin.at(p, contact)
		for field, v := range [fields]float64{s.X, s.Y, level, ink, glass.light(p, contact)} {
			grid[field].Data[i] = float32(v)
		}
	}

	var filter picture.Filter
	shade := vec.NewMatrix(FingerHeight, FingerWidth) // holds the grain until it is drawn over
	for i := 0; i < len(shade.Data); i += 8 {
		for j, bits := 0, rng.Uint64(); j < 8; j, bits = j+1, bits>>8 {
			shade.Data[i+j] = float32(int8(bits)) / 74 // a deviation of 1
		}
	}
	filter.Blur(shade, shade, picture.Gaussian(skin.grainSize))
	// The blur divided the deviation by about 3.5 sigma.
	grain, edge := float32(skin.grain*3.5*skin.grainSize), float32(glass.edge)
	rows := vec.NewMatrix(fields, FingerWidth)
	for y := range FingerHeight {
		for field := range fields {
			spreadRow(rows.Row(field), grid[field], y)
		}
		xs, ys, level, ink, light := rows.Row(0), rows.Row(1), rows.Row(2), rows.Row(3), rows.Row(4)
		row := shade.Row(y)
		for x, noise := range row {
			height := grain*noise - level[x]
			if level[x] < lifted {
				height += float32(bilinear(t.relief, float64(xs[x]), float64(ys[x])))
			}
			height *= edge
			dark := 0.5 + 0.5*height/float32(math.Sqrt(float64(1+height*height)))
			row[x] = light[x] * (1 - ink[x]*dark)
		}
	}
	filter.Blur(shade, shade, picture.Gaussian(glass.blur))
	return &Impression{glass.digitise(shade, rng), pose}
}

const (
	cell   = 8   // the coarse grid's step, in pixels
	fields = 5   // skin X and Y, contact level, ink, light
	lifted = 2.2 // a level that no ridge reaches
)

// spreadRow interpolates row y of an image from its coarse grid.
func spreadRow(dst []float32, grid vec.Matrix, y int) {
	top, bottom, down := grid.Row(y/cell), grid.Row(y/cell+1), float32(y%cell)/cell
	left := top[0] + down*(bottom[0]-top[0])
	for i := 1; i < len(top); i++ {
		right := top[i] + down*(bottom[i]-top[i])
		step := (right - left) / cell
		*(*[cell]float32)(dst[(i-1)*cell:]) = [cell]float32{
			left, left + step, left + 2*step, left + 3*step, left + 4*step, left + 5*step, left + 6*step, left + 7*step,
		}
		left = right
	}
}

// A condition is the pressure and moisture of one touch.
type condition struct {
	level            float64 // the relief above which skin touches: low when wet, high when dry
	uneven, fade     float64
	grain, grainSize float64
	pressure, faint  swell
	blots            []blot
}

// A blot is a wet patch, or a dry one if its depth is negative.
type blot struct {
	at            Point
	radius, depth float64
}

func newCondition(rng source, vigour float64) condition {
	dryness := vigour * (rng.Float64() - rng.Float64())
	c := condition{
		level:     0.42*dryness - 0.15,
		uneven:    vigour * rng.between(0.05, 0.15),
		fade:      vigour * rng.between(0.02, 0.09),
		grain:     rng.between(0.1, 0.24) + 0.22*max(dryness, 0),
		grainSize: rng.between(0.8, 1.5),
		pressure:  newSwell(rng, 150),
		faint:     newSwell(rng, 110),
	}
	for range rng.IntN(int(3 * vigour)) {
		at := Point{rng.between(40, FingerWidth-40), rng.between(40, FingerHeight-40)}
		c.blots = append(c.blots, blot{at, rng.between(14, 34*vigour), rng.sign() * rng.between(0.4, 0.6+0.4*vigour)})
	}
	return c
}

// at returns the relief above which skin touches at p, and how dark it then is.
func (c *condition) at(p Point, contact float64) (level, ink float64) {
	level = c.level + c.uneven*c.pressure.at(p)
	for _, b := range c.blots {
		dx, dy := p.X-b.at.X, p.Y-b.at.Y
		level -= b.depth * ramp(math.Sqrt(dx*dx+dy*dy), b.radius, 0)
	}
	ink = min(0.92+c.fade*c.faint.at(p)-0.3*max(level, 0), 1) * ramp(contact, -0.1, 0.5)
	return level + (lifted+0.1-level)*(1-contact)*(1-contact), ink
}
