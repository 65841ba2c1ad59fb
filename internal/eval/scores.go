package eval

import "math"

// maxRank is where the CMC curve ends.
const maxRank = 20

// comparedFARs are where schemes are set side by side.
var comparedFARs = []float64{1e-2, 1e-3, 1e-4}

// An OperatingPoint is the least FRR of the scores at no more than a FAR. Like
// the EER, it counts unscored trials and leaves out the decoder's losses.
type OperatingPoint struct {
	FAR float64 `json:"far"`
	FRR float64 `json:"frr"`
	// Resolved is false if there are so few impostor trials that none may be accepted.
	Resolved bool `json:"resolved"`
}

func operatingPoints(curve []point, impostors int) (points []OperatingPoint) {
	for _, far := range comparedFARs {
		i := 0
		for curve[i].far > far {
			i++
		}
		points = append(points, OperatingPoint{far, curve[i].frr, float64(impostors)*far >= 1})
	}
	return points
}

// Identification says how often a genuine probe's own enrolment scores highest
// of all. A tie counts against it, and so does an unscored trial.
type Identification struct {
	First int  `json:"first"`
	Rank1 Rate `json:"rank_1"`
	// CMC is the share that comes within the first one, the first two and so on.
	CMC []float64 `json:"cmc"`

	ranks [maxRank]int
}

func (id *Identification) add(own float32, trials []trial) {
	ahead := 0
	for _, t := range trials {
		if !t.genuine && t.score >= own {
			ahead++
		}
	}
	if ahead < maxRank {
		id.ranks[ahead]++
	}
}

func (id *Identification) finish(genuine, enrolled int) {
	id.First, id.Rank1, id.CMC = id.ranks[0], newRate(id.ranks[0], genuine), []float64{}
	within := 0
	for _, n := range id.ranks[:min(enrolled, maxRank)] {
		within += n
		id.CMC = append(id.CMC, float64(within)/float64(genuine))
	}
}

// Scores sums up trials that should all be refused, to the nearest 0.0001.
type Scores struct {
	Trials int     `json:"trials"`
	Mean   float64 `json:"mean"`
	SD     float64 `json:"sd"`
	Max    float64 `json:"max"`
	// Reached counts those at the shipped threshold or above.
	Reached int `json:"reached_threshold"`
	// EER sets them against the genuine trials.
	EER float64 `json:"eer"`
}

func (r *Result) scores(h *histogram) Scores {
	s := Scores{Trials: h.total, EER: equalErrorRate(tradeOff(&r.genuineScores, h, r.Rejected.Unscored))}
	var squares float64
	for bin, n := range h.counts {
		if n == 0 {
			continue
		}
		score, share := binScore(bin), float64(n)/float64(h.total)
		s.Mean, squares, s.Max = s.Mean+share*score, squares+share*score*score, score
		if bin >= binOf(r.Threshold) {
			s.Reached += n
		}
	}
	s.SD = math.Sqrt(max(squares-s.Mean*s.Mean, 0))
	return s
}
