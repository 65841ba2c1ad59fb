package main

import (
	"errors"
	"image"
	"math/rand/v2"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/protect"
	"keyprint/protect/softbch"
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
		if isHint(err) {
			t.refused++
		} else if err != nil {
			return t, err
		}
		copy(t.templates.Row(i), template)
	}
	for i, prober := range s.subjects {
		for _, img := range prober.images[s.probes:] {
			sample, err := model.Extract(img)
			if isHint(err) {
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

// enrol returns the template as the default scheme's helper data gives it back.
func enrol(model models.Model, images []image.Image, rng *rand.ChaCha8) ([]float32, error) {
	var samples []*models.Sample
	for _, img := range images {
		sample, err := model.Extract(img)
		if err != nil {
			return nil, err
		}
		samples = append(samples, sample)
	}
	template, err := model.Template(samples)
	if err != nil {
		return nil, err
	}
	helper, message, err := softbch.Scheme{}.Bind(template, model.Card().MessageBits, rng)
	if err != nil {
		return nil, err
	}
	lock, err := softbch.Scheme{}.Parse(helper)
	if err != nil {
		return nil, err
	}
	return lock.(protect.Search).Template(message), nil
}

func isHint(err error) bool {
	_, ok := errors.AsType[*models.Hint](err)
	return ok
}
