package register

import (
	"cmp"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// Evidence sets each of support to the log-likelihood ratio that the same row
// of values shows that block.
type Evidence func(block int, values vec.Matrix, support []float32)

const (
	wide   = 5 // how far the first search shifts each block, each way
	narrow = 3 // and the second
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
				support[i] += max(ridge.Dot(flow, seen)-bias*ridge.Abs(seen), -0.3)
			}
		}
	}
	return s
}

// refine follows the evidence from each pose to the warp that it supports most,
// and returns the best two, the better first.
func (l *Layout) refine(m *ridge.Map, poses []affine, evidence Evidence) []*Warp {
	warps := make([]*Warp, len(poses))
	for i, pose := range poses {
		start := l.place(pose)
		s := l.survey(m, start, wide, evidence)
		warps[i] = s.settle(start, s.search(), 1.3, 1)
	}
	bySupport := func(a, b *Warp) int { return cmp.Compare(b.Support, a.Support) }
	slices.SortStableFunc(warps, bySupport)
	warps = warps[:min(2, len(warps))]
	for i, w := range warps {
		warps[i] = l.survey(m, w, narrow, evidence).settle(w, make([]complex64, len(l.blocks)), 1.5, 1.5, 1, 1, 0.8)
	}
	slices.SortStableFunc(warps, bySupport)
	return warps
}

// Search returns the likeliest warps of a probe, the best first, for a caller who has only the evidence.
func (l *Layout) Search(p *Probe, evidence Evidence) []*Warp {
	return l.refine(p.Map, l.byFlow(p, 4), evidence)
}
