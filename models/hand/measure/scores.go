package main

import (
	"fmt"
	"slices"

	"keyprint/internal/fit"
	"keyprint/models"
)

func score(sample *models.Sample, template []float32) float32 {
	_, cosine := sample.Candidates.Nearest(template)
	return cosine
}

func summary(scores []float32, threshold float32) string {
	n := len(scores)
	if n == 0 {
		return "no trials"
	}
	slices.Sort(scores)
	below, _ := slices.BinarySearch(scores, threshold)
	return fmt.Sprintf("%d of %d match; lowest %.3f, median %.3f, highest %.3f", n-below, n, scores[0], scores[n/2], scores[n-1])
}

// tailSummary adds where the scores reach FAR, if they are enough to tell.
func tailSummary(scores []float32, threshold float32) string {
	text := summary(scores, threshold)
	if tail, err := fit.Tail(scores); err == nil {
		text += fmt.Sprintf("; FAR %g at %.3f, scale %.3f", models.FAR, tail.Score, tail.Scale)
	}
	return text
}
