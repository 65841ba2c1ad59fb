package eval

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// shuffles is how often the labels are dealt again. One in 20 is then the chance
// that records which cannot be linked score above every shuffle.
const shuffles = 19

// A Linkability is the D-sys of Gomez-Barrero et al., with even prior odds: 0
// if two records of one subject look like those of two, and 1 if they never do.
type Linkability struct {
	DSys float64 `json:"d_sys"`
	// Shuffled and ShuffledMax are the mean and the highest of what the same
	// estimate gives when chance decides which pairs are mated.
	Shuffled    float64 `json:"shuffled"`
	ShuffledMax float64 `json:"shuffled_max"`
	Mated       int     `json:"mated"`
	NonMated    int     `json:"non_mated"`

	mated, nonMated []float32
}

// newLinkability returns nil if either kind of pair is missing.
func newLinkability(mated, nonMated []float32) *Linkability {
	if len(mated) == 0 || len(nonMated) == 0 {
		return nil
	}
	scores := slices.Concat(mated, nonMated)
	order := make([]int, len(scores))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	labels := make([]bool, len(scores))
	for i, from := range order {
		labels[i] = from < len(mated)
	}
	slices.Sort(scores)

	l := &Linkability{DSys: dSys(scores, labels), Mated: len(mated), NonMated: len(nonMated), mated: mated, nonMated: nonMated}
	dealer := rand.New(rand.NewPCG(0, 0))
	for range shuffles {
		dealer.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
		d := dSys(scores, labels)
		l.Shuffled, l.ShuffledMax = l.Shuffled+d/shuffles, max(l.ShuffledMax, d)
	}
	return l
}

// dSys estimates from rising scores and whether each is of a mated pair. Few
// bins hide a difference and many invent one, so it takes the number that
// Akaike's criterion prefers. Bins hold equal counts, which frees it of the scores' units.
func dSys(scores []float32, mated []bool) (estimate float64) {
	before := make([]float64, len(mated)+1) // mated pairs before each
	for i, is := range mated {
		if before[i+1] = before[i]; is {
			before[i+1]++
		}
	}
	total := len(scores)
	allMated := before[total]
	best := math.Inf(-1)
	for bins := 4; bins <= 128; bins *= 2 {
		var d, fit float64
		start := 0
		for bin := 1; bin <= bins; bin++ {
			end := bin * total / bins
			if end <= start {
				continue
			}
			for end < total && scores[end] == scores[end-1] { // equal scores stay together
				end++
			}
			size := float64(end - start)
			m := before[end] - before[start]
			p, q := m/allMated, (size-m)/(float64(total)-allMated)
			d += p * max(p-q, 0) / (p + q)
			fit += logLikelihood(m, size) + logLikelihood(size-m, size) - 1
			start = end
		}
		if fit > best {
			best, estimate = fit, d
		}
	}
	return estimate
}

func logLikelihood(count, of float64) float64 {
	if count == 0 {
		return 0
	}
	return count * math.Log(count/of)
}
