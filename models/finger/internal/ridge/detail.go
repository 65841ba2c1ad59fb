package ridge

import (
	"math"

	"keyprint/internal/vec"
)

// The band that a Map keeps, as the reaches of blurs in cells.
const (
	fine, coarse = 1.4, 4
	// Values are divided by their strength within evenReach, but no less than by
	// noise. That brings a few sharp minutiae nearer to a Gaussian field.
	evenReach, noise = 2.5, 0.02
	// maxBend, in radians, keeps one bad step from counting for more than a minutia.
	maxBend = 4
)

// step returns how far the phase advances from cell i to its neighbour j, which
// lies in that direction, counted along i's wave vector.
func step(phase, waves field, i, j int, direction complex64) float32 {
	k, z := waves.at(j), phase.at(j)
	if Dot(k, waves.at(i)) < 0 {
		k, z = -k, Conj(z)
	}
	expected := Dot(k+waves.at(i), direction) * stride / 2
	turn := Mul(z, Conj(phase.at(i)))
	if turn == 0 {
		return expected
	}
	surprise := Angle(turn) - expected
	return expected + surprise - 2*math.Pi*float32(math.RoundToEven(float64(surprise/(2*math.Pi))))
}

// steps returns those to the right and downwards.
func (d *desk) steps(phase, waves field) field {
	steps := d.field()
	rows(0, d.h-1, func(_, y int) {
		for i := y * d.w; i < (y+1)*d.w-1; i++ {
			steps.set(i, complex(step(phase, waves, i, i+1, 1), step(phase, waves, i, i+d.w, 1i)))
		}
	})
	return steps
}

// agree returns -1 if two cells' wave vectors point opposite ways, and else 1.
func agree(waves field, i, j int) float32 {
	if Dot(waves.at(i), waves.at(j)) < 0 {
		return -1
	}
	return 1
}

// measure returns the wave vectors that the phase really has.
func (d *desk) measure(phase, waves field) field {
	steps, measured := d.steps(phase, waves), d.field()
	for y := 1; y < d.h-1; y++ {
		for i := y*d.w + 1; i < (y+1)*d.w-1; i++ {
			before := complex(agree(waves, i, i-1)*steps.x.Data[i-1], agree(waves, i, i-d.w)*steps.y.Data[i-d.w])
			measured.set(i, Scale(steps.at(i)+before, 0.5/stride))
		}
	}
	return measured
}

// describe takes the curl and the divergence of the phase's steps.
func (d *desk) describe(phase, waves field, clarity vec.Matrix) *Map {
	steps := d.steps(phase, waves)
	spiral, bend, flow := d.field(), d.field(), d.field()
	for y := 1; y < d.h-2; y++ {
		for i := y*d.w + 1; i < (y+1)*d.w-2; i++ {
			across := Scale(Unit(waves.at(i)), clarity.Data[i])
			right, down := steps.x.Data, steps.y.Data
			curl := right[i] + agree(waves, i, i+1)*down[i+1] - agree(waves, i, i+d.w)*right[i+d.w] - down[i]
			divergence := right[i] - agree(waves, i, i-1)*right[i-1] + down[i] - agree(waves, i, i-d.w)*down[i-d.w]
			// Around a core or a delta the ways across cannot all agree, and the sum means nothing.
			if Dot(Unit(waves.at(i+1)), Unit(waves.at(i+d.w)))*agree(waves, i, i+1)*agree(waves, i, i+d.w) > 0.5 {
				spiral.set(i, Scale(across, curl))
				bend.set(i, Scale(across, min(max(divergence, -maxBend), maxBend)))
			}
			flow.set(i, Mul(across, Unit(across)))
		}
	}
	m := NewMap(d.w, d.h)
	spiral, bend = d.band(spiral, flow, clarity), d.band(bend, flow, clarity)
	for i := range m.Cells {
		m.Cells[i] = Cell{flow.at(i), spiral.at(i), bend.at(i)}
	}
	return m
}

// band keeps what is coarser than a ridge and finer than the flow, and evens out its strength.
func (d *desk) band(f, flow field, clarity vec.Matrix) field {
	f = d.smoothed(f, fine)
	mean, area := d.smoothed(f, coarse), d.blurred(clarity, coarse)
	energy := d.plane()
	for i, c := range clarity.Data {
		across := Across(flow.at(i))
		value := Dot(f.at(i)-Scale(mean.at(i), c/(area.Data[i]+0.05)), across)
		f.set(i, Scale(across, value))
		energy.Data[i] = value * value
	}
	energy = d.blurred(energy, evenReach)
	for i, c := range clarity.Data {
		f.set(i, Scale(f.at(i), c/Sqrt(energy.Data[i]/(area.Data[i]+0.05)+noise*noise)))
	}
	return f
}
