package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"keyprint/internal/fit"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/trial"
)

// report measures the people that no fit saw.
func report(model models.Model, data string, threshold float32) error {
	for _, set := range []string{"face-lfw", "face-nuaa-live"} {
		people, err := readPeople(model, filepath.Join(data, set), unseen)
		if err != nil {
			return err
		}
		t, err := runTrials(model, people)
		if err != nil {
			return err
		}
		if len(t.genuine) == 0 || len(t.strangers) == 0 {
			return fmt.Errorf("%s has too few people with several pictures", set)
		}
		firsts := vec.NewMatrix(len(people), people[0][0].Candidates.Cols)
		for i, p := range people {
			copy(firsts.Row(i), p[0].Candidates.Row(0))
		}
		meanCosine, dimensions := fit.Whiteness(firsts)
		fmt.Printf("%s, %d unseen people: mean cosine %.3f, %.0f effective dimensions\n", set, len(people), meanCosine, dimensions)
		fmt.Printf("  at %.3f: %d of %d genuine below, %d of %d strangers above, the highest at %.3f\n", threshold,
			len(t.genuine)-trial.Reaching(t.genuine, threshold), len(t.genuine),
			trial.Reaching(t.strangers, threshold), len(t.strangers), slices.Max(t.strangers))
	}
	return nil
}
