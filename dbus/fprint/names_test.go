package fprint

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"keyprint/internal/testenv"
)

func TestEachEnrolmentHasOneLabel(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	pool := slices.Concat(fingerNames, []string{"1", "2", "3", "01", "10", "11", "0", "-1", "left", "any"})
	for range 500 {
		random.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
		enrolled := pool[:random.IntN(len(pool))]
		labels := label(enrolled)
		testenv.Equal(t, "enrolments with a label", len(slices.Compact(slices.Sorted(maps.Values(labels)))), min(len(enrolled), len(fingerNames)))
		testenv.Equal(t, "labels", len(labels), min(len(enrolled), len(fingerNames)))
		for _, finger := range fingerNames {
			testenv.Equal(t, finger+" stands for itself", labels[finger] == finger, slices.Contains(enrolled, finger))
		}
	}
	testenv.Equal(t, "the second, with the first gone", label([]string{"2"})["left-index-finger"], "2")
}
