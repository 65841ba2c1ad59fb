package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"keyprint/internal/api"
	"keyprint/models"
	"keyprint/sensors"
)

// samplePace gives the user time to move, so that the samples differ.
const samplePace = 900 * time.Millisecond

const onceMore = "once more, as you would to log in"

// Samples are the good frames of one enrolment.
type Samples []*models.Sample

// Wipe erases them.
func (ss Samples) Wipe() {
	for _, s := range ss {
		s.Wipe()
	}
}

// An Enrolment takes one user's samples from one sensor.
type Enrolment struct {
	*Trait
	Sensor   sensors.Sensor
	Progress func(api.Progress)
	// Preview, if set, gets a thumbnail of what the sensor sees.
	Preview func(api.Preview)
}

// Collect returns samples whose record has passed a test match: on further
// frames, or on a sample left out if there are none. The caller wipes them.
func (e *Enrolment) Collect(ctx context.Context) (Samples, error) {
	c := &collection{Enrolment: e, card: e.Model.Card(), progress: e.Progress}
	c.wanted = c.card.Samples
	stream, err := c.open(ctx, e.Sensor, c.request)
	if err != nil {
		return nil, err
	}
	err = c.repeat(ctx, e.Sensor, frames(ctx, stream, c.see))
	if _ = stream.Close(); err == nil {
		err = c.verdict()
	}
	if err != nil {
		c.samples.Wipe()
		return nil, err
	}
	return c.samples, nil
}

type collection struct {
	*Enrolment
	watcher
	card             models.Card
	moving, previews pause

	samples Samples
	wanted  int
	tests   int
	passed  bool
}

// request is what the user should do for the next frame.
func (c *collection) request() string {
	switch n := len(c.samples); {
	case n == c.wanted:
		return onceMore
	case c.Sensor.Info().Swipe:
		return touchPrompt(c.Sensor.Info())
	case len(c.card.Poses) > 0:
		return c.card.Poses[n%len(c.card.Poses)]
	}
	return prompt(Parts(c.Name), c.Sensor.Info())
}

func (c *collection) see(frame sensors.Frame) error {
	if c.Preview != nil && !c.previews.holds(frame) {
		c.previews.start(frame, previewPace)
		preview(frame.Image, c.Preview)
	}
	if c.moving.holds(frame) {
		return nil
	}
	sample, err := c.extract(frame)
	if err != nil {
		return err
	}
	if sample.Liveness == models.Spoof {
		sample.Wipe()
		return errSpoof
	}
	if sample.Lacks != nil {
		sample.Wipe()
		return sample.Lacks
	}
	c.moving.start(frame, samplePace)
	if len(c.samples) < c.wanted {
		c.wanted = max(c.wanted, sample.Wanted)
		c.samples = append(c.samples, sample)
		c.say(frame, api.Progress{Code: api.Sampled, Text: c.request(), Done: uint32(len(c.samples)), Total: uint32(c.wanted)})
		return nil
	}

	defer sample.Wipe()
	c.tests++
	if c.passed, err = c.opens(c.samples, sample); err == nil && (c.passed || c.tests == MaxDecisions) {
		return errEnough
	}
	if err == nil && touched(c.Sensor) {
		c.say(frame, mismatch(c.Sensor.Info()))
	}
	return err
}

func (c *collection) verdict() (err error) {
	if len(c.samples) < c.card.MinSamples {
		return c.noSample(fmt.Sprintf("an enrolment needs %d good samples and got %d", c.card.MinSamples, len(c.samples)))
	}
	for i := 0; c.tests == 0 && !c.passed && i < len(c.samples); i++ {
		c.passed, err = c.opens(slices.Delete(slices.Clone(c.samples), i, i+1), c.samples[i])
	}
	if err == nil && !c.passed {
		mend := "in even light"
		if touched(c.Sensor) {
			mend = "with one clean, dry finger"
		}
		return api.NoSample.Errorf("the test did not match the samples, so nothing was stored: try again %s", mend)
	}
	return err
}

// opens makes a record of the samples, and tries the probe on it as a login would.
func (t *Trait) opens(samples Samples, probe *models.Sample) (bool, error) {
	rec, err := t.Protect(samples)
	if err != nil {
		return false, AsRefusal(err)
	}
	defer rec.Wipe()
	return t.Recognises(rec, Samples{probe}, 1), nil
}

// AsRefusal turns a hint, which asks for another frame, into an error that ends a request.
func AsRefusal(err error) error {
	if hint, ok := errors.AsType[*models.Hint](err); ok {
		return api.NoSample.Errorf("%s", hint.Text)
	}
	return err
}
