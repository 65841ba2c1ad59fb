package softbch

import (
	"cmp"
	"math"
	"slices"

	"keyprint/internal/vec"
	"keyprint/protect/internal/rotation"
)

// A lead is a candidate, with what can be known of it before decoding.
type lead struct {
	row   int
	scale float32 // to unit length
	share float64 // of the search
	tried int     // patterns, so far
}

// A turner holds the memory in which candidates are turned.
type turner struct {
	plain, turned batch
}

func newTurner(n int) turner { return turner{make(batch, n), make(batch, n)} }

// turn leaves the candidates of up to lanes leads in t.turned. Spare lanes
// repeat the last.
func (t *turner) turn(r *rotation.Rotation, candidates vec.Matrix, leads []lead) {
	n := len(t.plain)
	row := func(l int) []float32 { return candidates.Row(leads[min(l, len(leads)-1)].row)[:n] }
	r0, r1, r2, r3, r4, r5, r6, r7 := row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7)
	for i := range n {
		p := &t.plain[i]
		p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7] = r0[i], r1[i], r2[i], r3[i], r4[i], r5[i], r6[i], r7[i]
	}
	r.Apply(t.turned, t.plain)
}

func (t *turner) wipe() {
	clear(t.plain)
	clear(t.turned)
}

// rank shares the search among the usable candidates, and returns them with the
// largest share first.
//
// A candidate at cosine ρ to the template has squares that correlate with the
// template's, by z ≈ 0.9·ρ²·√n standard deviations, whatever the message. Its
// share is its posterior probability exp(z·z₀) of being the right alignment,
// where z₀ belongs to the cosine at which decoding starts to fail: ρ² ≈ 2k·ln 2/n.
func (l *lock) rank(candidates vec.Matrix, t *turner) []lead {
	// The cap keeps several candidates in play when the message is long.
	sharpness := min(1.25*float64(l.code.K())/math.Sqrt(float64(l.code.N())), 3)
	leads := make([]lead, candidates.Rows)
	for i := range leads {
		leads[i].row = i
	}
	for group := range slices.Chunk(leads, lanes) {
		t.turn(&l.turn, candidates, group)
		var sums [2][lanes]float32
		energies(&sums, t.turned, l.contrast)
		for i := range group {
			// Outside these bounds a row is no unit vector, and its sums lose precision.
			if energy := float64(sums[0][i]); energy > 1e-20 && energy < 1e20 {
				group[i].scale = float32(1 / math.Sqrt(energy))
				group[i].share = sharpness * float64(sums[1][i]) / energy
			}
		}
	}
	leads = slices.DeleteFunc(leads, func(c lead) bool { return c.scale == 0 })
	if len(leads) == 0 {
		return nil
	}
	slices.SortFunc(leads, func(a, b lead) int { return cmp.Or(cmp.Compare(b.share, a.share), a.row-b.row) })
	best, total := leads[0].share, 0.0
	for i := range leads {
		leads[i].share = math.Exp(leads[i].share - best)
		total += leads[i].share
	}
	for i := range leads {
		leads[i].share /= total
	}
	return leads
}
