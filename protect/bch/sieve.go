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
	// They lose about 1 in 100 codewords that only just reach the bar.
	headMargin  = 2.4
	wordsMargin = 3.5
	// Beyond longWords the head says too little of the whole, so a deep search
	// keeps only heads that stand out by longMargin deviations on their own.
	longWords  = 8
	longMargin = 2.4
)

// A sieve discards patterns by estimates of their score outside the pivots, in
// which all bits of a word weigh the same. The bits are sorted, so that is close.
type sieve struct {
	scale [headWords]uint64
	// A pattern that must score need outside the pivots may have a weighted
	// count of errors in its head up to offset - slope·need.
	offset, slope, strict float32

	mean []float32 // weight in each word
	// Likewise its estimated loss over all words may be up to slack - share·need.
	slack, share float32
}

func (s *sieve) fit(b *basis) {
	var variance, explained, total, headTotal, headVariance, covariance float64
	for w := range s.mean {
		var sum, squares float64
		for _, x := range b.weights[64*w:][:64] {
			sum += float64(x)
			squares += float64(x) * float64(x)
		}
		n := float64(min(max(b.code.n-b.code.k-64*w, 0), 64))
		mean := sum / max(n, 1)
		s.mean[w] = float32(mean)
		variance += squares
		explained += sum * mean
		total += sum
		if w < headWords {
			scale := 0.0
			if s.mean[0] > 0 {
				scale = min(math.Round(headScale*mean/float64(s.mean[0])), headScale)
			}
			s.scale[w] = uint64(scale)
			headTotal += scale * n
			headVariance += scale * scale * n
			covariance += scale * sum
		}
	}
	if variance == 0 {
		s.offset, s.slope, s.strict, s.slack, s.share = math.MaxInt16, 0, math.MaxInt16, math.MaxFloat32, 0
		return
	}
	// Each estimate is regressed on the true score, taking the signs as random.
	spread := math.Sqrt(max(headVariance-covariance*covariance/variance, 0))
	s.offset = float32((headTotal+headMargin*spread)/2 + 1)
	s.slope = float32(covariance / variance / 2)
	s.strict = math.MaxInt16
	if len(s.mean) > longWords {
		s.strict = float32((headTotal - longMargin*math.Sqrt(headVariance)) / 2)
	}
	const rounding = 1e-4
	s.slack = float32((total*(1+rounding) + wordsMargin*math.Sqrt(max(variance-explained, 0))) / 2)
	s.share = float32(explained / variance / 2)
}

// headLimit returns the highest count that the scan should pass, or -1 for none.
func (s *sieve) headLimit(need float32, deep bool) int {
	limit := s.offset - s.slope*need
	if deep && limit > s.strict {
		limit = s.strict
	}
	switch {
	case limit < 0:
		return -1
	case limit < math.MaxInt16:
		return int(limit)
	}
	return math.MaxInt16
}

// passes reports whether a pattern with these errors might score need.
func (s *sieve) passes(errors []uint64, need float32) bool {
	var loss float32
	for w, mean := range s.mean {
		loss += mean * float32(bits.OnesCount64(errors[w]))
	}
	return !(loss > s.slack-s.share*need) // an infinite need can make NaN
}
