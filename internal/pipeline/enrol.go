package pipeline

import (
	"context"
	"fmt"

	"keyprint/internal/api"
	"keyprint/models"
	"keyprint/sensors"
)

// Samples are the good frames of one enrolment.
type Samples []*models.Sample

// Wipe erases them.
func (ss Samples) Wipe() {
	for _, s := range ss {
		s.Wipe()
	}
}

// Collect takes an enrolment's samples from a sensor, until it has all that
// the model wants, the frames run out or ctx ends. The caller wipes them.
func (t *Trait) Collect(ctx context.Context, sensor sensors.Sensor, progress func(api.Progress)) (Samples, error) {
	card := t.Model.Card()
	var samples Samples
	w := watcher{progress: progress}
	err := w.watch(ctx, sensor, "show your "+t.Name, func(frame sensors.Frame) error {
		sample, err := t.Model.Extract(frame.Image)
		if err != nil {
			return err
		}
		samples = append(samples, sample)
		progress(api.Progress{Code: api.Sampled, Text: "got it", Done: uint32(len(samples)), Total: uint32(card.Samples)})
		if len(samples) == card.Samples {
			return errEnough
		}
		return nil
	})
	if err == nil && len(samples) < card.MinSamples {
		err = w.noSample(fmt.Sprintf("an enrolment needs %d good samples and got %d", card.MinSamples, len(samples)))
	}
	if err != nil {
		samples.Wipe()
		return nil, err
	}
	return samples, nil
}
