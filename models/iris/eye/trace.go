package eye

import "slices"

// edge returns how far outside the outline, within reach, the tone rises most across twice span pixels, and by how much.
func (s *scene) edge(o Outline, d direction, reach int, span float32) (offset, rise float32) {
	x, y := o.at(d)
	across := func(at float32) float32 {
		return read(s.tone, x+(at+span)*d.cos, y+(at+span)*d.sin) - read(s.tone, x+(at-span)*d.cos, y+(at-span)*d.sin)
	}
	for i := -reach; i <= reach; i++ {
		if v := across(float32(i)); v > rise {
			offset, rise = float32(i), v
		}
	}
	before, after := across(offset-1), across(offset+1)
	if before >= rise || after >= rise || read(s.glint, x+offset*d.cos, y+offset*d.sin) > 0 {
		return 0, 0
	}
	return offset + (after-before)/(2*(2*rise-before-after)), rise
}

// tracePupil fits the pupil's edge to a fraction of a pixel.
func (s *scene) tracePupil(o Outline, shows func(x, y float32) bool) Outline {
	around := directions(64)
	seen := make([]sighting, len(around))
	for range 2 {
		for i, d := range around {
			offset, rise := s.edge(o, d, 3, 1)
			// Lids and lashes come mostly from above.
			seen[i] = sighting{d, offset, saturate(rise, 0.1) * clamp(1.3+d.sin, 0, 1)}
			if x, y := o.at(d); !shows(x+4*d.cos, y+4*d.sin) {
				seen[i].weight /= 8
			}
		}
		o = o.fitted(seen, 1.2, Outline{X: o.X, Y: o.Y, Radius: o.Radius}, [5]float64{0.1, 0.1, 0.1, 3, 3})
	}
	return o
}

// judgePupil returns the share of the pupil's lower edge that lies on its outline, and how many pixels wide that edge is.
func (s *scene) judgePupil(o Outline) (roundness, width float32) {
	var widths []float32
	var lit float32
	around := slices.DeleteFunc(directions(64), func(d direction) bool { return d.sin < -0.25 })
	for _, d := range around {
		x, y := o.at(d)
		if read(s.glint, x, y)+read(s.glint, x-2*d.cos, y-2*d.sin) > 0 {
			lit++
		} else if offset, steep := s.edge(o, d, 4, 1); steep > 0 && abs(offset) < 0.6+o.Radius/50 {
			widths = append(widths, 2*(read(s.tone, x+7*d.cos, y+7*d.sin)-read(s.tone, x-7*d.cos, y-7*d.sin))/steep)
		}
	}
	if len(widths) > 0 {
		width = median(widths)
	}
	// A ring of reflections can hide most of the edge, and is itself a sign of an eye.
	return (float32(len(widths)) + 0.8*lit) / float32(len(around)), width
}

// traceLimbus fits the iris's outer edge. Lids hide its top and bottom, so its height leans on the pupil's.
func (s *scene) traceLimbus(pupil, o Outline, shows func(x, y float32) bool) Outline {
	var seen []sighting
	for _, d := range directions(128) {
		if d.sin > -0.5 && d.sin < 0.85 {
			offset, rise := s.edge(o, d, 4, 3)
			if x, y := o.at(d); !shows(x-4*d.cos, y-4*d.sin) {
				rise /= 20
			}
			seen = append(seen, sighting{d, offset, saturate(rise, 0.1)})
		}
	}
	return o.fitted(seen, 2.5, Outline{X: o.X, Y: pupil.Y, Radius: o.Radius}, [5]float64{0.5, 4, 0.5, 1e3, 1e3})
}
