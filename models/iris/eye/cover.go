package eye

import (
	"slices"

	"keyprint/internal/vec"
)

// The lids are sought on a grid of this many cells each way across the iris.
const cells = 48

// A lid is a parabola, in radii from the iris's centre towards the lid.
type lid struct{ height, slope, bend float32 }

func (l lid) at(x float32) float32 { return l.height + x*(l.slope-l.bend*x) }

// A cover is what hides parts of an iris.
type cover struct {
	*scene
	limbus       Outline
	upper, lower lid
	// level is the iris's usual tone, and tilt how that changes for each radius to the right.
	level, tilt float32
}

func (c *cover) shows(x, y float32) bool {
	const margin, lash, shine = 0.04, -0.55, 0.6
	if !(x >= 0 && y >= 0 && x < float32(c.tone.Cols-1) && y < float32(c.tone.Rows-1)) {
		return false
	}
	u, v := (x-c.limbus.X)/c.limbus.Radius, (y-c.limbus.Y)/c.limbus.Radius
	i := int(y+0.5)*c.tone.Cols + int(x+0.5)
	off := c.tone.Data[i] - c.level - c.tilt*u
	return -v < c.upper.at(u)-margin && v < c.lower.at(u)-margin && c.glint.Data[i] == 0 && off > lash && off < shine
}

func (s *scene) findCover(pupil, limbus Outline) *cover {
	c := &cover{scene: s, limbus: limbus}
	var sides [2][]float32
	for _, d := range directions(64) {
		if d.sin > 0 && d.sin < 0.9 {
			x0, y0 := pupil.at(d)
			x1, y1 := limbus.at(d)
			for t := float32(0.2); t < 0.9-0.4*d.sin; t += 0.08 {
				side := &sides[int(d.cos+1)&1]
				*side = append(*side, read(s.tone, x0+t*(x1-x0), y0+t*(y1-y0)))
			}
		}
	}
	c.level = median(slices.Concat(sides[0], sides[1]))
	// A greater tilt than this comes from lashes on one side, not from the light.
	c.tilt = clamp(median(sides[1])-median(sides[0]), -0.2, 0.2)
	c.upper, c.lower = c.findLid(pupil, -1), c.findLid(pupil, 1)
	return c
}

// median wipes the values.
func median(values []float32) float32 {
	defer clear(values)
	slices.Sort(values)
	return values[len(values)/2]
}

// findLid returns the lid above the centre (sign -1) or below it that runs along
// an edge and hides most of what is unlike the iris.
func (c *cover) findLid(pupil Outline, sign float32) lid {
	const step, edgeWorth, shading = 2.0 / cells, 5, 0.15
	// gain holds, for each column and height, what a lid that passes there is worth.
	gain, r := c.plane(cells, cells), c.limbus.Radius
	for col := range cells {
		u := (float32(col)+0.5)*step - 1
		var hidden float32
		for row := cells - 1; row >= 0; row-- {
			v := (float32(row)+0.5)*step - 1
			x, y := c.limbus.X+u*r, c.limbus.Y+sign*v*r
			gain.Row(col)[row] = hidden
			if u*u+v*v > 0.85 || hypot(x-pupil.X, y-pupil.Y) < pupil.Radius+3.5 {
				continue
			}
			// The upper lid shades the iris, so its foot is often the lightest part.
			off := read(c.tone, x, y) - c.level - c.tilt*u
			off = abs(off - clamp(off, -shading, shading*(1+sign/2)))
			down, across := abs(read(c.tone, x, y+2)-read(c.tone, x, y-2)), abs(read(c.tone, x+1, y)-read(c.tone, x-1, y))
			hidden += clamp((off+across-0.15)/0.15, -0.6, 1)
			gain.Row(col)[row] = hidden + edgeWorth*(saturate(down, 0.15)-0.35)
		}
	}
	return bestLid(gain)
}

func bestLid(gain vec.Matrix) lid {
	best, most := lid{height: 2}, float32(0)
	for height := float32(0.08); height < 1.05; height += 2.0 / cells {
		for slope := float32(-0.4); slope < 0.45; slope += 0.08 {
			for _, bend := range []float32{0.05, 0.15, 0.27} {
				l := lid{height, slope, bend}
				var sum float32
				for col := range cells {
					row := int((l.at((float32(col)+0.5)*2/cells-1) + 1) * cells / 2)
					sum += gain.Data[col*cells+min(row, cells-1)]
				}
				if sum > most {
					best, most = l, sum
				}
			}
		}
	}
	return best
}
