package register

import (
	"math"

	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// strains are the departures from a rigid pose that the first search tries: a
// turn of 4°, and a stretch or a shear of 6%.
var strains = func() (all []affine) {
	for _, turn := range []complex64{0, -0.07i, 0.07i} {
		all = append(all, affine{linear: turn})
		for _, by := range []float32{-0.03, 0.03} {
			size := complex(by, 0)
			all = append(all, affine{linear: turn + size, skew: size}, affine{linear: turn + size, skew: -size}, affine{linear: turn, skew: size * 1i})
		}
	}
	return all
}()

// search returns each block's shift under the strain and the shift that have the most support.
func (s *survey) search() []complex64 {
	// The margin lets a row slide without a test for its edges.
	const margin = 6
	stride := s.side + 2*margin
	slack := vec.NewMatrix(len(s.blocks), stride*stride)
	defer clear(slack.Data)
	var centre complex64
	total := float32(1e-3)
	for n, w := range s.weights {
		centre, total = centre+ridge.Scale(s.blocks[n].centre, w), total+w
		if w > 0 {
			s.loosen(slack.Row(n)[margin*stride+margin:], stride, s.support.Row(n))
		}
	}
	centre = ridge.Scale(centre, 1/total)
	sum := make([]float32, s.side*stride)
	var best affine
	most := float32(math.Inf(-1))
	for _, strain := range strains {
		strain.shift = -strain.along(centre)
		clear(sum)
		for n, w := range s.weights {
			if by := strain.at(s.blocks[n].centre); w > 0 {
				x, y := int(min(max(real(by)+margin+0.5, 0), 2*margin)), int(min(max(imag(by)+margin+0.5, 0), 2*margin))
				vec.AddScaled(sum[:len(sum)-2*margin], 1, slack.Row(n)[y*stride+x:])
			}
		}
		for i, support := range sum {
			if support > most && i%stride < s.side {
				best, most = strain, support
				best.shift += ridge.Point(i%stride-s.reach, i/stride-s.reach)
			}
		}
	}
	shifts := make([]complex64, len(s.blocks))
	for n := range shifts {
		shifts[n] = best.at(s.blocks[n].centre)
	}
	return shifts
}

// loosen gives each shift the support of a neighbour, less a price, if that is more.
func (s *survey) loosen(dst []float32, stride int, support []float32) {
	const price = 0.7
	var across [(2*wide + 1) * (2*wide + 1)]float32
	for y := range s.side {
		row := support[y*s.side:][:s.side]
		for x, own := range row {
			across[y*s.side+x] = max(own, row[max(x-1, 0)]-price, row[min(x+1, s.side-1)]-price)
		}
	}
	for y := range s.side {
		above, below := across[max(y-1, 0)*s.side:], across[min(y+1, s.side-1)*s.side:]
		for x, own := range across[y*s.side:][:s.side] {
			dst[y*stride+x] = max(own, above[x]-price, below[x]-price)
		}
	}
}
