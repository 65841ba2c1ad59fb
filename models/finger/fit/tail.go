package main

import (
	"fmt"
	"maps"
	"slices"

	"keyprint/internal/fit"
	"keyprint/internal/pipeline"
	"keyprint/models"
	"keyprint/models/finger"
	"keyprint/models/internal/trial"
)

// smallSides are the readers, in pixels, that the minutiae matcher is fitted and measured for.
var smallSides = []int{192, 128}

// fitTails fits to strangers on the same reader, who score higher than those on another.
func fitTails(all []subject) error {
	all = only(all, fitted)
	bound, err := fitTail("bound", all, pipeline.DefaultScheme, 1)
	if err != nil {
		return err
	}
	gated, err := fitTail("gated, whole", all, pipeline.MinutiaeScheme, 0.5)
	if err != nil {
		return err
	}
	for _, side := range smallSides {
		small, err := fitTail(fmt.Sprintf("gated, %d pixels", side), cropped(all, side), pipeline.MinutiaeScheme, 1)
		if err != nil {
			return err
		}
		gated = trial.Worse(gated, small)
	}
	// So few people cannot show look-alikes. The decoder needs a high score anyway, so its margin is free.
	bound, gated = rarer(bound, 1000), rarer(gated, 40)
	return trial.WriteTails("finger", `// The tails were fitted on every other finger of the FVC and Neurotechnology
// sets, and then moved out by factors of 1000 and 40.
var (
	boundTail = models.Tail{Score: %.3f, Scale: %g}
	gatedTail = models.Tail{Score: %.3f, Scale: %g}
)
`, bound.Score, bound.Scale, gated.Score, gated.Scale)
}

// rarer moves a tail's score to where strangers come that many times less often.
func rarer(tail models.Tail, times int) models.Tail {
	return models.Tail{Score: float64(tail.Threshold(times)), Scale: tail.Scale}
}

func fitTail(name string, all []subject, scheme string, share float64) (models.Tail, error) {
	t, err := runTrials(all, scheme, share, 0)
	if err != nil {
		return models.Tail{}, err
	}
	scores := slices.Concat(slices.Collect(maps.Values(t.impostors))...)
	if scheme == pipeline.MinutiaeScheme {
		for i, score := range scores {
			scores[i] = finger.Support(score)
		}
	}
	tail, err := fit.Tail(scores)
	fmt.Printf("%s: %d strangers' scores, at most %.3f, reach FAR %g at %.3f, scale %.4f\n", name, len(scores), slices.Max(scores), models.FAR, tail.Score, tail.Scale)
	return trial.RoundUp(tail), err
}
