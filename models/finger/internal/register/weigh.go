package register

import (
	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// The log-odds that a block is worth decoding, from its own support and its
// neighbours'. They were fitted on the weaker genuine touches of the fitted fingers.
const priorOdds, ownGain, neighbourGain = -0.9, 1.7, 1.5

// Weigh turns described blocks into a unit vector in which each counts as far as
// the evidence trusts it. A smudged or misplaced block is as strong as any
// other, and would hand the decoder wrong bits that look sure.
func (l *Layout) Weigh(values []float32, evidence Evidence) {
	blocks := vec.Matrix{Rows: len(l.blocks), Cols: BlockSize, Data: values}
	support, lengths := make([]float32, blocks.Rows), make([]float32, blocks.Rows)
	defer clear(support)
	defer clear(lengths)
	// The usual block then has a length of one.
	scale := ridge.Sqrt(float32(blocks.Rows) / (vec.Dot(values, values) + 1e-20))
	for n := range l.blocks {
		row := blocks.Row(n)
		evidence(n, vec.Matrix{Rows: 1, Cols: BlockSize, Data: row}, support[n:n+1])
		support[n], lengths[n] = scale*support[n], scale*ridge.Sqrt(vec.Dot(row, row))
	}
	for n, b := range l.blocks {
		around, total := float32(0), float32(0.5)
		for j := range l.blocks {
			if near := l.blocks[j].nearness(b.x, b.y); j != n {
				around, total = around+near*support[j], total+near*lengths[j]
			}
		}
		odds := exp(priorOdds + ownGain*support[n]/(lengths[n]+1e-6) + neighbourGain*around/total)
		weight := odds / (1 + odds) / ridge.Sqrt(lengths[n]+0.05)
		for i := range blocks.Row(n) {
			blocks.Row(n)[i] *= weight
		}
	}
	vec.Normalize(values)
}
