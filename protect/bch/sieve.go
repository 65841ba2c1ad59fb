package bch

import (
	"math"
	"math/bits"
)

const (
	// headWords is how much of a pattern the scan looks at. In a word of 512
	// Gaussian products, those 128 bits hold 80% of the variance beyond the pivots.
	headWords = 2
	// headScale is the scan's integer weight for the first word.
	headScale = 15
	// The margins, in standard deviations, by which an estimate may fall short.
	// By the Gaussian tail they lose under 1% of codewords that only just reach the bar.
	headMargin  = 2.4
	wordsMargin = 3.5
	// Beyond longWords the head says too little of the whole, so a deep search
	// keeps only heads that stand out by longMargin deviations on their own.
	longWords  = 8
	longMargin = 2.4
)

// A sieve discards patterns by estimates of their score outside the pivots, in
// which all bits of a word weigh the same. The bits are sorted, so that is close.
//
// An estimate is taken to rise in a straight line with the true score, from a
// random word to one typical word that agrees well. Beyond that, reliable bits
// run out of errors to lose, and the sieve grows no finer.
type sieve struct {
	mean  []float32 // weight in each word
	scale [headWords]uint64
	most  float32 // the score of the word that agrees well

	// A pattern that must score need outside the pivots may have a weighted
	// count of errors in its head up to offset - slope·need.
	offset, slope, strict float32
	// Likewise its estimated loss over all words may be up to slack - share·need.
	slack, share float32
}

// moments describes Σ weight·sign over the bits outside the pivots.
type moments struct {
	total    float64 // when all signs agree
	variance float64 // when they are random
	cross    float64 // the covariance with the true score, likewise
	agreeing float64 // the mean for the word that agrees well
}

// add takes in a word of n bits that all get one weight. Their true weights add
// up to sum, and their signs in the word that agrees well to agreement.
func (m *moments) add(weight, n, sum, agreement float64) {
	m.total += weight * n
	m.variance += weight * weight * n
	m.cross += weight * sum
	m.agreeing += weight * agreement
}

// line returns the bound on an estimate's loss, (total - estimate)/2, as offset - slope·score.
func (m *moments) line(truth moments, margin float64) (offset, slope float32) {
	const rounding = 1e-4
	spread := math.Sqrt(max(m.variance-m.cross*m.cross/truth.variance, 0))
	return float32((m.total*(1+rounding) + margin*spread) / 2), float32(m.agreeing / truth.agreeing / 2)
}

func (s *sieve) fit(b *basis) {
	var truth, head, all moments
	var tilt float32
	for w := range s.mean {
		weights := b.weights[64*w:][:min(max(b.code.n-b.code.k-64*w, 0), 64)]
		n := float64(len(weights))
		var sum, agreement float64
		for _, x := range weights {
			sum += float64(x)
			truth.variance += float64(x) * float64(x)
		}
		s.mean[w] = float32(sum / max(n, 1))
		if w == 0 {
			tilt = 1 / max(s.mean[0], 1e-30)
		}
		for _, x := range weights {
			t := float64(tanh(tilt * x))
			agreement += t
			truth.agreeing += t * float64(x)
		}
		all.add(float64(s.mean[w]), n, sum, agreement)
		if w < headWords {
			s.scale[w] = min(uint64(headScale*(tilt*s.mean[w])+0.5), headScale)
			head.add(float64(s.scale[w]), n, sum, agreement)
		}
	}
	s.most, s.strict = float32(truth.agreeing), math.MaxInt16
	if s.most == 0 {
		s.offset, s.slope, s.slack, s.share = math.MaxInt16, 0, math.MaxFloat32, 0
		return
	}
	s.offset, s.slope = head.line(truth, headMargin)
	s.slack, s.share = all.line(truth, wordsMargin)
	if len(s.mean) > longWords {
		s.strict = float32((head.total - longMargin*math.Sqrt(head.variance)) / 2)
	}
}

// tanh is a Padé approximant, within 0.03 for x ≥ 0.
func tanh(x float32) float32 {
	if x > 3 {
		return 1
	}
	return x * (27 + x*x) / (27 + 9*x*x)
}

// headLimit returns the highest count that the scan should pass.
func (s *sieve) headLimit(need float32, deep bool) uint64 {
	// Comparisons cost less here than min and max, which must propagate NaN.
	if need > s.most {
		need = s.most
	}
	limit := s.offset - s.slope*need
	if deep && limit > s.strict {
		limit = s.strict
	}
	if limit < math.MaxInt16 {
		return uint64(max(int(limit), 0))
	}
	return math.MaxInt16
}

// passes reports whether a pattern with these errors might score need.
func (s *sieve) passes(errors []uint64, need float32) bool {
	var loss float32
	for w, mean := range s.mean {
		loss += mean * float32(bits.OnesCount64(errors[w]))
	}
	return !(loss > s.slack-s.share*min(need, s.most)) // an infinite need can make NaN
}
