package main

import (
	"slices"

	"keyprint/models"
	"keyprint/models/internal/trial"
)

// trials holds cosines with unprotected templates. The stored template is a
// little coarser, so its scores are about 2% nearer to zero.
type trials struct{ genuine, strangers []float32 }

// runTrials makes a template of each full run of a person's samples, and tries
// every other sample on it.
func runTrials(model models.Model, people []person) (trials, error) {
	var t trials
	size := model.Card().Samples
	for i, owner := range people {
		for enrolled := range slices.Chunk(owner, size) {
			if len(enrolled) < size {
				continue
			}
			template, err := model.Template(enrolled)
			if trial.IsHint(err) {
				continue
			}
			if err != nil {
				return t, err
			}
			for j, p := range people {
				for _, sample := range p {
					switch _, score := sample.Candidates.Nearest(template); {
					case i != j:
						t.strangers = append(t.strangers, score)
					case !slices.Contains(enrolled, sample):
						t.genuine = append(t.genuine, score)
					}
				}
			}
		}
	}
	return t, nil
}
