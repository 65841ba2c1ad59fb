package register

import (
	"cmp"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// Evidence sets each of support to the log-likelihood ratio that the same row
// of values shows that block.
type Evidence = func(block int, values vec.Matrix, support []float32)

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

// certain is a support far beyond any stranger's, which leaves no other pose worth trying.
const certain = 40

// refine follows the evidence from each pose, two at a time, to the warp that it
// supports most. It returns the best two, the better first, or one that is certain.
func (l *Layout) refine(m *ridge.Map, poses []affine, evidence Evidence) []*Warp {
	bySupport := func(a, b *Warp) int { return cmp.Compare(b.Support, a.Support) }
	warps, keep := make([]*Warp, 0, len(poses)), 2
	for pair := range slices.Chunk(poses, 2) {
		warps = warps[:len(warps)+len(pair)]
		ridge.Both(len(pair), func(i int) {
			start := l.place(pair[i])
			s := l.survey(m, start, wide, evidence)
			warps[len(warps)-len(pair)+i] = s.settle(start, s.search(), 1.3, 1)
		})
		if slices.SortStableFunc(warps, bySupport); warps[0].Support >= certain {
			keep = 1
			break
		}
	}
	warps = warps[:min(keep, len(warps))]
	ridge.Both(len(warps), func(i int) {
		warps[i] = l.survey(m, warps[i], narrow, evidence).settle(warps[i], make([]complex64, len(l.blocks)), 1.5, 1.5, 1, 1, 0.8)
	})
	slices.SortStableFunc(warps, bySupport)
	return warps
}

// Search returns the likeliest warps of a probe, the best first, for a caller who has only the evidence.
func (l *Layout) Search(p *Probe, evidence Evidence) []*Warp {
	return l.refine(p.Map, l.byFlow(p, 4), evidence)
}
