package main

import (
	"fmt"
	"maps"
	"slices"

	"keyprint/internal/fit"
	"keyprint/internal/pipeline"
	"keyprint/models/finger"
	"keyprint/models/internal/trial"
)

// measure reports on the fingers that no fit saw.
func measure(all []subject) error {
	all = only(all, func(s subject) bool { return !s.fitted })
	if err := report("whole", all, 1); err != nil {
		return err
	}
	for _, side := range smallSides {
		if err := report(fmt.Sprintf("cropped to %d pixels", side), cropped(all, side), 0); err != nil {
			return err
		}
	}
	return nil
}

func report(name string, all []subject, between float64) error {
	t, err := runTrials(all, pipeline.DefaultScheme, 1, between)
	if err != nil {
		return err
	}
	threshold := finger.Model{}.Card().Tail.Threshold(1)
	fmt.Printf("%s: %d of %d enrolments gated, threshold %.3f\n", name, t.gated, len(all), threshold)
	var within []float32
	for _, set := range slices.Sorted(maps.Keys(t.impostors)) {
		scores := t.impostors[set]
		fmt.Printf("  %-26s rejected %d of %d; others at the threshold %d of %d, highest %.3f\n",
			set, t.rejected[set], t.genuine[set], trial.Reaching(scores, threshold), len(scores), slices.Max(scores))
		if set != across && set != twin {
			within = append(within, scores...)
		}
	}
	tail, err := fit.Tail(within)
	fmt.Printf("  strangers on the same reader reach the false accept rate at %.3f, scale %.4f\n", tail.Score, tail.Scale)
	return err
}
