package main

import (
	"image"
	"math/rand/v2"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/trial"
)

// trials holds the scores of every probe against every enrolment, in rising
// order. A refused image or enrolment scores 0 for its owner.
type trials struct {
	genuine, strangers []float32
	otherHand          []float32 // the same person's other palm
	refused            int       // images and enrolments
	templates          vec.Matrix
	accepted           map[string]int // how often each pair of different palms matched
}

func runTrials(model models.Model, s set, threshold float32) (trials, error) {
	t := trials{templates: vec.NewMatrix(len(s.subjects), dimensions), accepted: map[string]int{}}
	rng := rand.NewChaCha8([32]byte{})
	for i, subject := range s.subjects {
		template, err := enrol(model, subject.images[:s.enrol], rng)
		if trial.IsHint(err) {
			t.refused++
		} else if err != nil {
			return t, err
		}
		copy(t.templates.Row(i), template)
	}
	for i, prober := range s.subjects {
		for _, img := range prober.images[s.probes:] {
			sample, err := model.Extract(img)
			if trial.IsHint(err) {
				t.refused++
				t.genuine = append(t.genuine, 0)
				continue
			} else if err != nil {
				return t, err
			}
			cosines := vec.NewMatrix(t.templates.Rows, sample.Candidates.Rows)
			vec.MulT(cosines, t.templates, sample.Candidates)
			for j, owner := range s.subjects {
				score := slices.Max(cosines.Row(j))
				if j != i && score >= threshold {
					t.accepted[min(owner.name, prober.name)+" and "+max(owner.name, prober.name)]++
				}
				switch {
				case j == i:
					t.genuine = append(t.genuine, score)
				case owner.person == prober.person:
					t.otherHand = append(t.otherHand, score)
				default:
					t.strangers = append(t.strangers, score)
				}
			}
		}
	}
	slices.Sort(t.genuine)
	slices.Sort(t.strangers)
	slices.Sort(t.otherHand)
	return t, nil
}

// enrol is refused if any image is.
func enrol(model models.Model, images []image.Image, rng *rand.ChaCha8) ([]float32, error) {
	var samples []*models.Sample
	for _, img := range images {
		sample, err := model.Extract(img)
		if err != nil {
			return nil, err
		}
		samples = append(samples, sample)
	}
	return trial.Stored(model, samples, rng)
}
