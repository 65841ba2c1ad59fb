package fit

import (
	"fmt"
	"math"
	"slices"

	"keyprint/models"
)

const (
	// tailShare of the scores count as the tail, but never fewer than
	// minTail, which fixes the scale to about a tenth.
	tailShare = 0.002
	minTail   = 100
	// confidence is the one-sided 95% point of a Gaussian.
	confidence = 1.645
)

// Tail fits an exponential to the highest of impostors' scores and follows it
// out to models.FAR. Cosines thin out faster than that, and the scale is taken
// at its upper 95% bound, so the result errs towards rejecting. It cannot allow
// for subjects or sensors unlike those that gave the scores.
func Tail(scores []float32) (models.Tail, error) {
	if len(scores) < 20*minTail {
		return models.Tail{}, fmt.Errorf("%d impostor scores are too few to show a tail: it takes %d", len(scores), 20*minTail)
	}
	sorted := slices.Sorted(slices.Values(scores))
	count := max(minTail, int(tailShare*float64(len(sorted))))
	start := float64(sorted[len(sorted)-count-1])
	var excess float64
	for _, score := range sorted[len(sorted)-count:] {
		excess += float64(score) - start
	}
	scale := excess / float64(count) * (1 + confidence/math.Sqrt(float64(count)))
	share := float64(count) / float64(len(sorted))
	return models.Tail{Score: start + scale*math.Log(share/models.FAR), Scale: scale}, nil
}
