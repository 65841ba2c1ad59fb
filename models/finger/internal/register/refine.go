package register

import (
	"cmp"
	"math"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// Evidence sets each of support to the log-likelihood ratio that the same row
// of values shows that block.
type Evidence func(block int, values vec.Matrix, support []float32)

const (
	wide   = 5 // how far the first search shifts each block, each way
	narrow = 3 // and the later ones
)

// A survey holds how well each block fits at each shift from a warp.
type survey struct {
	*Layout
	reach, side int
	support     vec.Matrix // a row for each block
	// weights are how much each block's support varies, and so how much it can tell.
	weights []float32
}

func (l *Layout) survey(m *ridge.Map, w *Warp, reach int, evidence Evidence) *survey {
	side := 2*reach + 1
	s := &survey{l, reach, side, vec.NewMatrix(len(l.blocks), side*side), make([]float32, len(l.blocks))}
	pulled := w.pull(m, ridge.Point(-reach, -reach), l.w*blockSide+2*reach, l.h*blockSide+2*reach)
	defer pulled.Wipe()
	values, white := vec.NewMatrix(side*side, BlockSize), vec.NewMatrix(side*side, BlockSize)
	defer clear(values.Data)
	defer clear(white.Data)
	fe := ridge.F("fe", 3)
	for n := range l.blocks {
		b := &l.blocks[n]
		for site := range b.across {
			x, y := b.site(site)
			s.weights[n] += ridge.Abs(pulled.Cells[(y+reach)*pulled.W+x+reach].Flow) / float32(len(b.across))
		}
		if s.weights[n] < 0.05 {
			s.weights[n] = 0
			continue
		}
		for site, across := range b.across {
			x, y := b.site(site)
			out := values.Data[2*site:]
			for dy := range side {
				for dx, c := range pulled.Cells[(y+dy)*pulled.W+x:][:side] {
					pair := out[(dy*side+dx)*BlockSize:][:2]
					pair[0], pair[1] = ridge.Dot(c.Spiral, across), ridge.Dot(c.Bend, across)
				}
			}
		}
		support := s.support.Row(n)
		b.whiten(white, values)
		evidence(n, white, support)
		for corner := range 4 {
			x, y := b.x+corner%2*flowPitch, b.y+corner/2*flowPitch
			flow := l.flow.Cells[y/flowPitch*l.flow.W+x/flowPitch].Flow
			bias := agreement * ridge.Abs(flow)
			for i := range support {
				seen := pulled.Cells[(y+flowPitch/2+i/side)*pulled.W+x+flowPitch/2+i%side].Flow
				support[i] += fe * max(ridge.Dot(flow, seen)-bias*ridge.Abs(seen), -0.3)
			}
		}
	}
	return s
}

// strains are the departures from a rigid pose that the first search tries: a
// turn of 4°, and a stretch or a shear of 6%.
var strains = func() (all []affine) {
	e := ridge.F("strain", 0.03)
	for _, turn := range []complex64{0, -0.07i, 0.07i} {
		all = append(all, affine{linear: turn})
		for _, by := range []float32{-e, e} {
			size := complex(by, 0)
			all = append(all, affine{linear: turn + size, skew: size}, affine{linear: turn + size, skew: -size}, affine{linear: turn, skew: size * 1i})
		}
	}
	return all
}()

// search returns each block's shift under the strain and the shift that have the most support.
func (s *survey) search() []complex64 {
	// A block may be a cell off, at a price. The margin lets a row slide without a test for its edges.
	const margin = 6
	stride := s.side + 2*margin
	slack := vec.NewMatrix(len(s.blocks), stride*stride)
	defer clear(slack.Data)
	var centre complex64
	total, price := float32(1e-3), ridge.F("price", 0.7)
	for n, w := range s.weights {
		centre, total = centre+ridge.Scale(s.blocks[n].centre, w), total+w
		if w > 0 {
			s.loosen(slack.Row(n)[margin*stride+margin:], stride, s.support.Row(n), price)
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
func (s *survey) loosen(dst []float32, stride int, support []float32, price float32) {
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

// weigh returns where a block probably lies if it is expected at a shift, give
// or take a spread, and the support for that expectation.
func (s *survey) weigh(odds []float32, expected complex64, spread float32) (complex64, float32) {
	bell := func(centre float32) (weights [2*wide + 1]float32) {
		for i := range s.side {
			if d := (float32(i-s.reach) - centre) / spread; d*d < 9 {
				weights[i] = exp(-d*d/2) / (spread * 2.5066)
			}
		}
		return weights
	}
	xs, ys := bell(real(expected)), bell(imag(expected))
	// A block may be smudged, or out of reach, and then it fits nowhere.
	total, sum := float32(0.1), ridge.Scale(expected, 0.1)
	for y, wy := range ys[:s.side] {
		if wy > 0 {
			for x, odd := range odds[y*s.side:][:s.side] {
				p := odd * xs[x] * wy
				total, sum = total+p, sum+ridge.Scale(ridge.Point(x-s.reach, y-s.reach), p)
			}
		}
	}
	return ridge.Scale(sum, 1/total), float32(math.Log(float64(total)))
}

// exp is good to 0.3%, for x up to 40.
func exp(x float32) float32 {
	x = min(max(x, -40), 40)*math.Log2E + 127
	whole := uint32(x)
	f := x - float32(whole)
	return math.Float32frombits(whole<<23) * (1 + f*(0.6565+0.3435*f))
}

// settle lets the blocks and the smooth warp between them pull on each other.
func (s *survey) settle(w *Warp, shifts []complex64, spreads ...float32) *Warp {
	defer clear(s.support.Data)
	for i, support := range s.support.Data {
		s.support.Data[i] = exp(support)
	}
	var m move
	var total float32
	for _, spread := range spreads {
		total = 0
		for n, weight := range s.weights {
			if weight > 0 {
				var support float32
				shifts[n], support = s.weigh(s.support.Row(n), shifts[n], spread)
				total += support
			}
		}
		m = s.fit(shifts, s.weights)
		for n := range s.blocks {
			b := &s.blocks[n]
			shifts[n] = m.at(b.centre) + s.stretchAt(m, b.x, b.y)
		}
	}
	next := s.moved(w, m)
	next.Support = total
	return next
}

// refine follows the evidence from each pose to the warp that it supports most,
// and returns the best of them first, up to keep.
func (l *Layout) refine(m *ridge.Map, poses []affine, evidence Evidence, keep int) []*Warp {
	warps := make([]*Warp, len(poses))
	for i, pose := range poses {
		start := l.place(pose)
		s := l.survey(m, start, wide, evidence)
		warps[i] = s.settle(start, s.search(), 1.3, 1)
	}
	bySupport := func(a, b *Warp) int { return cmp.Compare(b.Support, a.Support) }
	slices.SortStableFunc(warps, bySupport)
	warps = warps[:min(keep, len(warps))]
	for i, w := range warps {
		for range int(ridge.T("rounds", 1)) {
			w = l.survey(m, w, narrow, evidence).settle(w, make([]complex64, len(l.blocks)), ridge.F("sp1", 1.5), ridge.F("sp1", 1.5), 1, 1, ridge.F("sp2", 0.8))
		}
		warps[i] = w
	}
	slices.SortStableFunc(warps, bySupport)
	return warps
}

// Search returns the likeliest warps of a probe, the best first, for a caller who has only the evidence.
func (l *Layout) Search(p *Probe, evidence Evidence) []*Warp {
	return l.refine(p.Map, l.byFlow(p, int(ridge.T("poses", 5))), evidence, int(ridge.T("keep", 2)))
}
