package main

import (
	"fmt"
	"math"

	"keyprint/internal/fit"
	"keyprint/models"
	"keyprint/models/internal/trial"
)

// margin is how many times rarer than models.FAR the fitted people's false
// accepts must be. Forty owners are a small sample of those who look alike.
const margin = 4

func fitTail(model models.Model, dir string) (models.Tail, error) {
	people, err := readPeople(model, dir, forTail)
	if err != nil {
		return models.Tail{}, err
	}
	t, err := runTrials(model, people)
	if err != nil {
		return models.Tail{}, err
	}
	tail, err := fit.Tail(t.strangers)
	if err != nil {
		return models.Tail{}, err
	}
	fmt.Printf("%d people's %d strangers' scores reach FAR %g at %.3f, scale %.4f\n", len(people), len(t.strangers), models.FAR, tail.Score, tail.Scale)
	tail.Score += tail.Scale * math.Log(margin)
	return trial.RoundUp(tail), nil
}

func writeTail(tail models.Tail) error {
	return trial.WriteTails("face", `// tail was fitted on a part of LFW's people, whom the whitening did not see.
var tail = models.Tail{Score: %g, Scale: %g}
`, tail.Score, tail.Scale)
}
