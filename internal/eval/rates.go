package eval

import "gonum.org/v1/gonum/mathext"

// A Rate is a fraction of trials, with its two-sided 95% Clopper-Pearson bounds.
// They take the trials as independent, which those that share a subject are not.
type Rate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func newRate(events, trials int) Rate {
	const tail = 0.025
	k, n := float64(events), float64(trials)
	r := Rate{Value: k / max(n, 1), High: 1}
	if events > 0 {
		r.Low = mathext.InvRegIncBeta(k, n-k+1, tail)
	}
	if events < trials {
		r.High = mathext.InvRegIncBeta(k+1, n-k, 1-tail)
	}
	return r
}

// bins divides the cosines from -1 to 1 into steps of 0.0001.
const bins = 20_000

// A histogram counts scores in bounded memory.
type histogram struct {
	counts [bins]int
	total  int
}

func (h *histogram) add(score float32) {
	h.counts[binOf(score)]++
	h.total++
}

func binOf(score float32) int { return min(int((min(max(float64(score), -1), 1)+1)*bins/2), bins-1) }

// binScore returns the lowest score of a bin.
func binScore(bin int) float64 { return float64(bin)*2/bins - 1 }

// A point is the two error rates at one threshold.
type point struct{ far, frr float64 }

// tradeOff returns the error rates as the threshold rises past each score.
// Unscored genuine trials are rejected throughout.
func tradeOff(genuine, impostor *histogram, unscored int) []point {
	rejects, accepts := unscored, impostor.total
	genuines, impostors := float64(max(genuine.total+unscored, 1)), float64(max(impostor.total, 1))
	curve := []point{{1, float64(rejects) / genuines}}
	for bin := range bins {
		if genuine.counts[bin]+impostor.counts[bin] > 0 {
			rejects += genuine.counts[bin]
			accepts -= impostor.counts[bin]
			curve = append(curve, point{float64(accepts) / impostors, float64(rejects) / genuines})
		}
	}
	return append(curve, point{0, 1})
}

// equalErrorRate returns where the curve, drawn with straight lines, crosses far = frr.
func equalErrorRate(curve []point) float64 {
	i := 0
	for curve[i].far > curve[i].frr {
		i++
	}
	if i == 0 {
		return curve[0].frr
	}
	a, b := curve[i-1], curve[i]
	above, below := a.far-a.frr, b.frr-b.far
	return a.frr + (b.frr-a.frr)*above/(above+below)
}
