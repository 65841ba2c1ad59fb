package pipeline

import (
	"cmp"
	"fmt"

	"keyprint/internal/record"
	"keyprint/models"
	"keyprint/sensors"
)

// A judge tries the frames of one sensor on the enrolments pinned to it.
type judge struct {
	library *Library
	plan    Plan

	traits   map[string]*Trait
	loadErr  error
	matchers []*Matcher
}

func (j *judge) load() {
	j.traits = map[string]*Trait{}
	for _, way := range j.plan.Ways {
		for _, name := range way {
			if j.traits[name], j.loadErr = j.library.Trait(name, DefaultScheme); j.loadErr != nil {
				return
			}
		}
	}
}

// An observation is what one frame shows.
type observation struct {
	samples map[string]*models.Sample
	// complete holds the ways whose every trait is in view.
	complete []Way
}

func (o *observation) wipe() {
	for _, s := range o.samples {
		s.Wipe()
	}
}

// observe returns a hint unless the frame shows all that some way needs.
func (j *judge) observe(frame sensors.Frame) (*observation, error) {
	o := &observation{samples: map[string]*models.Sample{}}
	if j.loadErr != nil {
		return o, j.loadErr
	}
	var first error
	for _, way := range j.plan.Ways {
		var err error
		for _, name := range way {
			if o.samples[name] != nil {
				continue
			}
			var sample *models.Sample
			if sample, err = j.traits[name].Model.Extract(frame.Image); err != nil {
				break
			}
			o.samples[name] = sample
		}
		if err == nil {
			o.complete = append(o.complete, way)
		}
		first = cmp.Or(first, err)
	}
	if len(o.complete) == 0 {
		return o, first
	}
	return o, nil
}

func (j *judge) prepare(records []*record.Open) error {
	if j.matchers != nil {
		return nil
	}
	var pinned []*record.Open
	for _, rec := range records {
		if j.plan.Tries(rec.Meta) {
			pinned = append(pinned, rec)
		}
	}
	problem := fmt.Errorf("no enrolment on %s can be opened: run keyprint doctor", j.plan.Sensor.Info().ID)
	for _, rec := range pinned {
		m, err := j.library.Matcher(rec, len(pinned))
		if err != nil {
			problem = fmt.Errorf("%s: %w", rec.ID(), err)
			continue
		}
		j.matchers = append(j.matchers, m)
	}
	if j.matchers == nil {
		return problem
	}
	return nil
}

// match returns the key of a way's first trait, if all its traits match.
func (j *judge) match(seen *observation) *Match {
	for _, way := range seen.complete {
		first := j.matchTrait(way[0], seen)
		for _, name := range way[1:] {
			if first == nil {
				break
			}
			if other := j.matchTrait(name, seen); other != nil {
				other.Key.Wipe()
			} else {
				first.Key.Wipe()
				first = nil
			}
		}
		if first != nil {
			return first
		}
	}
	return nil
}

func (j *judge) matchTrait(name string, seen *observation) *Match {
	for _, m := range j.matchers {
		if m.Record.Trait != name {
			continue
		}
		if key := m.Match(seen.samples[name]); key != nil {
			return &Match{Meta: m.Record.Meta, Key: key}
		}
	}
	return nil
}

func (j *judge) wipe() {
	for _, m := range j.matchers {
		m.Wipe()
	}
}

// Pinned reports whether an enrolment was made on that sensor, in that role.
func Pinned(meta record.Meta, sensor sensors.Info) bool {
	return meta.SensorID == sensor.ID && meta.SensorKind == string(sensor.Kind)
}
