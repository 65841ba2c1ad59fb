package pipeline

import (
	"fmt"
	"slices"

	"keyprint/internal/record"
	"keyprint/sensors"
)

// A judge tries the frames of one sensor on the enrolments pinned to it.
type judge struct {
	library  *Library
	plan     Plan
	needs    []need
	matchers []*Matcher
}

// complete returns the ways that the frame can be decided on, or else why there is none.
func (j *judge) complete(seen observation) ([]Way, error) {
	ways := slices.DeleteFunc(slices.Clone(j.plan.Ways), func(w Way) bool { return seen.lacks(w) != nil })
	if len(ways) == 0 {
		return nil, seen.lacks(j.plan.Ways[0])
	}
	return ways, nil
}

func errNoneOpens(sensor sensors.Info) error {
	return fmt.Errorf("no enrolment on %s can be opened: run keyprint doctor", sensor.ID)
}

func (j *judge) prepare(records []*record.Open) error {
	if j.matchers != nil {
		return nil
	}
	j.library.lent.RLock()
	defer j.library.lent.RUnlock()
	info := j.plan.Sensor.Info()
	pinned := slices.DeleteFunc(slices.Clone(records), func(rec *record.Open) bool { return !j.plan.Tries(rec.Meta) })
	problem := errNoneOpens(info)
	for _, rec := range pinned {
		m, err := j.library.Matcher(rec, info, len(pinned))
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

// match returns a key for each of a way's traits, or nil unless all match.
func (j *judge) match(way Way, seen observation) (all Matches) {
	for _, trait := range way.Traits() {
		m := j.matchTrait(trait, seen)
		if m == nil {
			all.Wipe()
			return nil
		}
		all = append(all, *m)
	}
	return all
}

// addsNothing reports whether the frame can only show again what is proved.
func (j *judge) addsNothing(way Way, seen observation, proved Matches) bool {
	for _, trait := range way.Traits() {
		open, repeated := false, false
		for _, m := range j.matchers {
			switch {
			case m.Record.Trait != trait:
			case !proved.prove(m.Record.Meta):
				open = true
			case !repeated && seen.sampleFor(m.Record.Meta) != nil:
				key := m.Match(seen.sampleFor(m.Record.Meta))
				repeated = key != nil
				key.Wipe()
			}
		}
		if open && !repeated {
			return false
		}
	}
	return len(proved) > 0
}

func (j *judge) matchTrait(name string, seen observation) *Match {
	var glances, searches []*Matcher
	for _, m := range j.matchers {
		if m.Record.Trait == name && seen.sampleFor(m.Record.Meta) != nil {
			if searches = append(searches, m); m.searchesLong() {
				glances = append(glances, m.glance())
			}
		}
	}
	// A clear match on the last enrolment should not wait for a full search of the others.
	if len(searches) > 1 {
		searches = slices.Concat(glances, searches)
	}
	for _, m := range searches {
		if key := m.Match(seen.sampleFor(m.Record.Meta)); key != nil {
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
