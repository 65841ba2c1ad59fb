package ridge

import (
	"cmp"
	"image"
	"math"
	"slices"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// The reaches of blurs are in cells, and were chosen on the fitted fingers.
const (
	// passes is how often the filters are applied, each time steered by the last.
	passes = 3

	nearFlow, farFlow, farShare = 1.5, 3.5, 0.7
	paceReach                   = 3.5
	clarityReach                = 2

	// contrastReach is in pixels at 250 dpi: half a ridge and its valley.
	contrastReach = 2.2
	// Noise gives a wave no stronger than faint, and clean ridges a stronger one than plain.
	faint, plain = 0.18, 0.55
)

// A Touch is one image, read.
type Touch struct {
	*Map
	// Contact is how many cells show strong texture, clear or not.
	Contact float32
	// Depth is how much of the image's contrast is as fine as ridges. Blur lowers it.
	Depth float32
	// Period is the mean distance between ridges, in pixels at 500 dpi.
	Period float32
	// Inverted means that the background is as dark as the ridges should be.
	Inverted bool
}

// Read measures an image of that resolution. Its sides must exceed a cell.
func Read(img image.Image, dpi float64) Touch {
	size := img.Bounds().Size()
	cells := func(pixels int) int { return max(int(float64(pixels)*500/dpi/Pitch+0.5), 2) }
	d := cmp.Or(spare.Swap(nil), new(desk))
	defer d.release()
	d.w, d.h = cells(size.X), cells(size.Y)
	grey := d.matrix(stride*d.h, stride*d.w)
	picture.Resize(grey, img)

	even, contact, energy, pressed := d.even(grey)
	waves := d.survey(even, contact)
	var phase field
	var clarity vec.Matrix
	for pass := range passes {
		if pass > 0 {
			waves = d.settle(d.measure(phase, waves), phase, clarity)
		}
		phase = d.follow(even, contact, waves)
		clarity = d.clarity(phase)
	}
	return Touch{Map: d.describe(phase, waves, clarity), Contact: pressed, Period: period(waves, clarity), Depth: Sqrt(energy / (variance(grey.Data) + 1)), Inverted: inverted(grey, contact, clarity)}
}

// even returns the image with the same contrast everywhere and a margin for the
// filters, and a plane that is 1 where it had enough contrast to show anything.
// strong is the energy of its strongest texture, and pressed how many cells come near that.
func (d *desk) even(grey vec.Matrix) (even, contact vec.Matrix, strong, pressed float32) {
	detail, energy := d.blurred(grey, contrastReach), d.matrix(grey.Rows, grey.Cols)
	for i, level := range grey.Data {
		detail.Data[i] = level - detail.Data[i]
		energy.Data[i] = detail.Data[i] * detail.Data[i]
	}
	energy = d.blurred(energy, contrastReach)
	contact = d.plane()
	for i := range contact.Data {
		contact.Data[i] = energy.Row(i / d.w * stride)[i%d.w*stride]
	}
	sorted := d.matrix(1, len(contact.Data)/7+1).Data
	for i := 0; i < len(contact.Data); i += 7 {
		sorted[i/7] = contact.Data[i]
	}
	slices.Sort(sorted)
	strong = sorted[len(sorted)*19/20]
	// What a finger left on the glass is fainter than this, and so is a sensor's noise.
	floor := max(0.01*strong, 2)
	for i, e := range contact.Data {
		if contact.Data[i] = 0; e > floor {
			contact.Data[i] = 1
		}
		if e > max(floor, strong/12) {
			pressed++
		}
	}
	even = d.matrix(grey.Rows+side, grey.Cols+side)
	for y := range grey.Rows {
		row, energies := even.Row(y + centre)[centre:], energy.Row(y)
		for x, v := range detail.Row(y) {
			row[x] = min(max(v/Sqrt(2*(energies[x]+floor)), -1), 1)
		}
	}
	return even, contact, strong, pressed
}

func variance(values []float32) float32 {
	var sum, squares float64
	for _, v := range values {
		sum, squares = sum+float64(v), squares+float64(v*v)
	}
	n := float64(len(values))
	return float32(squares/n - sum*sum/n/n)
}

// survey finds a first wave vector for each cell from a bank of filters, tried on every other cell.
func (d *desk) survey(even, contact vec.Matrix) field {
	var doubled [bankTurns]complex64
	for t := range doubled {
		doubled[t] = Turn((float64(t)/bankTurns - 0.5) * 2 * math.Pi)
	}
	flow, pace, weight := d.field(), d.plane(), d.plane()
	room := [2][2]vec.Matrix{{d.matrix(d.w, side*side), d.matrix(d.w, bank().Rows)}, {d.matrix(d.w, side*side), d.matrix(d.w, bank().Rows)}}
	rows(0, d.h, func(half, y int) {
		patches, responses, columns := room[half][0], room[half][1], make([]int, 0, d.w)
		for x := y % 2; x < d.w; x += 2 {
			if contact.Row(y)[x] > 0 {
				patch(patches.Row(len(columns)), even, x, y)
				columns = append(columns, x)
			}
		}
		patches.Rows = len(columns)
		vec.MulT(responses, patches, bank())
		for row, x := range columns {
			i, r := y*d.w+x, responses.Row(row)
			var sum complex64
			for f := range len(r) / 2 {
				energy := r[2*f]*r[2*f] + r[2*f+1]*r[2*f+1]
				sum += Scale(doubled[f%bankTurns], energy)
				pace.Data[i] += energy * float32(bankPaces[f/bankTurns])
				weight.Data[i] += energy
			}
			flow.set(i, sum)
		}
	})
	return d.blend(flow, pace, weight)
}

// blend makes smooth wave vectors from a flow and weighted paces. Where the flow
// is faint, that of a wider surrounding takes over.
func (d *desk) blend(flow field, pace, weight vec.Matrix) field {
	near := d.smoothed(flow, nearFlow)
	far := d.smoothed(near, farFlow)
	var paces, weights float32
	for i, w := range weight.Data {
		paces, weights = paces+pace.Data[i], weights+w
	}
	mean := (paces + 1e-3) / (weights + 1e-3)
	both := d.smoothed(field{pace, weight}, paceReach)
	pace, weight = both.x, both.y
	waves := d.field()
	for i, w := range weight.Data {
		waves.set(i, Scale(Across(near.at(i)+Scale(far.at(i), farShare)), (pace.Data[i]+0.02*mean)/(w+0.02)))
	}
	return waves
}

// settle smooths measured wave vectors, each counting by its wave's strength.
func (d *desk) settle(measured, phase field, clarity vec.Matrix) field {
	flow, pace, weight := d.field(), d.plane(), d.plane()
	for i, c := range clarity.Data {
		k, z := measured.at(i), phase.at(i)
		weight.Data[i] = Dot(z, z) * (c + 0.05)
		pace.Data[i] = weight.Data[i] * Abs(k)
		flow.set(i, Scale(Unit(Mul(k, k)), weight.Data[i]))
	}
	return d.blend(flow, pace, weight)
}

// follow filters each cell along its own ridges, and returns the wave there as a complex number.
func (d *desk) follow(even, contact vec.Matrix, waves field) field {
	phase, room := d.field(), d.matrix(2, side*side)
	rows(0, d.h, func(half, y int) {
		for x, c := range contact.Row(y) {
			if pixels := room.Row(half); c > 0 {
				patch(pixels, even, x, y)
				re, im := steer(waves.at(y*d.w + x))
				phase.set(y*d.w+x, complex(vec.Dot(pixels, re), vec.Dot(pixels, im)))
			}
		}
	})
	return phase
}

// clarity says, from 0 to 1, how much of the texture around each cell is its wave.
func (d *desk) clarity(phase field) vec.Matrix {
	strength := d.plane()
	for i := range strength.Data {
		strength.Data[i] = Abs(phase.at(i))
	}
	strength = d.blurred(strength, clarityReach)
	for i, s := range strength.Data {
		strength.Data[i] = ramp(s, faint, plain)
	}
	return strength
}

func period(waves field, clarity vec.Matrix) float32 {
	var pace, area float32
	for i, c := range clarity.Data {
		pace, area = pace+c*Abs(waves.at(i)), area+c
	}
	return 2 * math.Pi * Pitch / stride * area / (pace + 1e-6)
}

// inverted looks at the background, which a reader shows in the valleys' colour.
func inverted(grey, contact, clarity vec.Matrix) bool {
	level := func(i int) float32 { return grey.Row(i / contact.Cols * stride)[i%contact.Cols*stride] }
	var sum, squares, area float32
	for i, c := range clarity.Data {
		sum, squares, area = sum+c*level(i), squares+c*level(i)*level(i), area+c
	}
	mean := sum / (area + 1e-6)
	dark := mean - Sqrt(max(squares/(area+1e-6)-mean*mean, 0))/2
	background, darker := 0, 0
	for i, c := range contact.Data {
		if c == 0 && clarity.Data[i] == 0 {
			if background++; level(i) < dark {
				darker++
			}
		}
	}
	return background > len(contact.Data)/10 && darker > background*9/10
}
