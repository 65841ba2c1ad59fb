package main

import (
	"fmt"

	"keyprint/internal/fit"
	"keyprint/models"
	"keyprint/models/internal/trial"
)

// fitTail returns a tail that covers the strangers of every set. A person's
// other hand is no stranger: it is counted apart, in the report.
func fitTail(model models.Model, sets []set) (models.Tail, error) {
	var worst models.Tail
	for _, s := range sets {
		t, err := runTrials(model, s.only(forTail), 1)
		if err != nil {
			return worst, err
		}
		tail, err := fit.Tail(t.strangers)
		if err != nil {
			return worst, fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Printf("%s: %d strangers' scores reach FAR %g at %.3f, scale %.4f\n", s.name, len(t.strangers), models.FAR, tail.Score, tail.Scale)
		worst = trial.Worse(worst, tail)
	}
	return trial.RoundUp(worst), nil
}

func writeTail(tail models.Tail) error {
	return trial.WriteTails("palm", `// tail was fitted on a third of the Tongji and IITD people, whom the whitening did not see.
var tail = models.Tail{Score: %g, Scale: %g}
`, tail.Score, tail.Scale)
}
