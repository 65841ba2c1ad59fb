package main

import (
	"math/rand/v2"
	"slices"
	"sync"

	"keyprint/internal/pipeline"
	"keyprint/models"
	"keyprint/models/internal/trial"
	"keyprint/sensors"
)

// enrolled is how many of a finger's images make its enrolment.
const enrolled = 5

// Trials are scores by set. A genuine trial is only counted, as the real decoder decides it.
type trials struct {
	mu                sync.Mutex
	impostors         map[string][]float32
	genuine, rejected map[string]int
	gated             int
}

// The keys of scores from a set other than the enrolment's.
const across, twin = "across sets", "same finger, other reader"

// runTrials enrols each finger, and tries its other images on it, and that share of all strangers' images.
func runTrials(all []subject, scheme string, within, between float64) (*trials, error) {
	trait, err := new(pipeline.Library).Trait(pipeline.Finger, scheme, sensors.Info{})
	if err != nil {
		return nil, err
	}
	samples := make([][]*models.Sample, len(all))
	_ = each(len(all), func(i int) error {
		for _, img := range all[i].images {
			sample, _ := trait.Model.Extract(img) // a hint leaves nil, which is a false reject
			samples[i] = append(samples[i], sample)
		}
		return nil
	})
	t := &trials{impostors: map[string][]float32{}, genuine: map[string]int{}, rejected: map[string]int{}}
	return t, each(len(all), func(i int) error {
		set, random := all[i].set, rand.NewChaCha8([32]byte{byte(i)})
		t.count(func() { t.genuine[set] += len(samples[i]) - enrolled; t.rejected[set] += len(samples[i]) - enrolled })
		usable := slices.DeleteFunc(slices.Clone(samples[i][:enrolled]), func(s *models.Sample) bool { return s == nil })
		if len(usable) < trait.Model.Card().MinSamples {
			return nil
		}
		rec, message, err := trait.Bind(usable, random)
		if trial.IsHint(err) {
			return nil
		}
		if err != nil {
			return err
		}
		matcher, err := trait.Matcher(rec, 1)
		if err != nil {
			return err
		}
		if rec.Gated {
			t.count(func() { t.gated++ })
		}
		lottery := rand.New(random)
		for j, other := range all {
			key, share := set, within
			if other.set != set {
				if key, share = across, between; other.sameAs(all[i]) {
					key = twin
				}
			}
			for n, sample := range samples[j] {
				switch {
				case sample == nil:
				case j == i && n >= enrolled:
					if matcher.Match(sample) != nil {
						t.count(func() { t.rejected[set]-- })
					}
				case j != i && lottery.Float64() < share:
					score := matcher.Score(sample, message)
					t.count(func() { t.impostors[key] = append(t.impostors[key], score) })
				}
			}
		}
		return nil
	})
}

func (t *trials) count(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}
