package register

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

const (
	turnStep = 7.5 * math.Pi / 180
	// maxTurns reaches 60° each way.
	maxTurns = 8
	// shiftStep is half the flow's pitch.
	shiftStep = flowPitch / 2
	// agreement is the cosine of doubled angles above which two flows count for a pose: 16° apart.
	agreement = 0.85
)

// A Probe is a print, ready to be laid over layouts. Its owner calls Wipe.
type Probe struct {
	*ridge.Map
	// minutiae are found when first needed, which a bound enrolment never does.
	minutiae *minutiae
	finding  sync.Once
	centre   complex64
	// turned holds the flow at each turn, around the centre: its two parts and its clarity.
	turned [2*maxTurns + 1][3]vec.Matrix
}

// NewProbe takes over a print.
func NewProbe(m *ridge.Map) *Probe {
	p := &Probe{Map: m, centre: m.Centre()}
	var reach float32
	for i, c := range m.Cells {
		if ridge.Dot(c.Flow, c.Flow) > 0.1 {
			reach = max(reach, ridge.Abs(ridge.Point(i%m.W, i/m.W)-p.centre))
		}
	}
	radius := int(min(reach, maxSide*blockSide/2)/shiftStep) + 1
	smooth := blurredFlow(m)
	defer smooth.Wipe()
	for t := range p.turned {
		turn, side := ridge.Turn(float64(t-maxTurns)*turnStep), 2*radius+1
		planes := [3]vec.Matrix{vec.NewMatrix(side, side), vec.NewMatrix(side, side), vec.NewMatrix(side, side)}
		for i := range side * side {
			at := p.centre + ridge.Mul(turn, ridge.Scale(ridge.Point(i%side-radius, i/side-radius), shiftStep))
			flow := smooth.At(at).Turned(ridge.Conj(turn)).Flow
			planes[0].Data[i], planes[1].Data[i], planes[2].Data[i] = real(flow), imag(flow), ridge.Abs(flow)
		}
		p.turned[t] = planes
	}
	return p
}

// Wipe erases the probe.
func (p *Probe) Wipe() {
	p.Map.Wipe()
	if p.minutiae != nil {
		p.minutiae.wipe()
	}
	for _, planes := range p.turned {
		for _, plane := range planes {
			clear(plane.Data)
		}
	}
}

type rated struct {
	affine
	score float32
}

// distinct returns the best poses, up to that many, of which no two are near each other at a point.
func distinct(poses []rated, at complex64, most int) (kept []affine) {
	slices.SortStableFunc(poses, func(a, b rated) int { return cmp.Compare(b.score, a.score) })
	for _, p := range poses {
		if len(kept) < most && !slices.ContainsFunc(kept, func(k affine) bool { return k.near(p.affine, at, wide, 1.5*turnStep) }) {
			kept = append(kept, p.affine)
		}
	}
	return kept
}

func (l *Layout) centre() complex64 { return ridge.Scale(ridge.Point(l.w, l.h), blockSide/2) }

// byFlow proposes the poses in which a probe's ridges run as the layout's do, the best first.
func (l *Layout) byFlow(p *Probe, most int) []affine {
	var halves [2][]rated
	ridge.Both(2, func(half int) { halves[half] = l.rate(p, half*maxTurns, maxTurns+half*(maxTurns+1)) })
	return distinct(slices.Concat(halves[0], halves[1]), l.centre(), most)
}

// rate returns the better shifts at each of the probe's turns from first up to end.
func (l *Layout) rate(p *Probe, first, end int) (poses []rated) {
	side := p.turned[0][0].Rows
	cols, rows := side+2*l.flow.W, side+2*l.flow.H
	sum, wide := vec.NewMatrix(rows, cols), vec.NewMatrix(side, cols)
	defer clear(sum.Data)
	defer clear(wide.Data)
	for t := first; t < end; t++ {
		// With the probe's rows as wide as the sum's, each cell of the layout adds one long vector.
		clear(sum.Data)
		for part, plane := range p.turned[t] {
			for y := range side {
				copy(wide.Row(y), plane.Row(y))
			}
			for i, c := range l.flow.Cells {
				if c.Flow != 0 {
					weight := [3]float32{real(c.Flow), imag(c.Flow), -agreement * ridge.Abs(c.Flow)}[part]
					start := 2 * ((l.flow.H-1-i/l.flow.W)*cols + l.flow.W - 1 - i%l.flow.W)
					vec.AddScaled(sum.Data[start:][:len(wide.Data)], weight, wide.Data)
				}
			}
		}
		bar, turn := max(0.5*slices.Max(sum.Data), 0), ridge.Turn(float64(t-maxTurns)*turnStep)
		last := ridge.Scale(ridge.Point(2*l.flow.W-1, 2*l.flow.H-1), shiftStep)
		for i, score := range sum.Data {
			if score > bar {
				offset := ridge.Scale(ridge.Point(i%cols-side/2, i/cols-side/2), shiftStep)
				poses = append(poses, rated{rigid(turn, last, p.centre+ridge.Mul(turn, offset)), score})
			}
		}
	}
	return poses
}
