package pipeline

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"sync"

	"keyprint/internal/record"
	"keyprint/models"
	"keyprint/sensors"
)

// A judge tries the frames of one sensor on the enrolments pinned to it.
type judge struct {
	library *Library
	plan    Plan
	// needs lists each trait or gesture of the plan's ways once.
	needs    []string
	matchers []*Matcher
}

func newJudge(library *Library, plan Plan) *judge {
	needs := slices.Concat(plan.Ways...)
	slices.Sort(needs)
	return &judge{library: library, plan: plan, needs: slices.Compact(needs)}
}

// each runs f for every need at once, since each keeps a core busy.
func (j *judge) each(f func(i int, need string)) {
	var wg sync.WaitGroup
	for i, need := range j.needs[1:] {
		wg.Go(func() { f(i+1, need) })
	}
	f(0, j.needs[0])
	wg.Wait()
}

// load gets the models ready while the sensor starts.
func (j *judge) load() error {
	errs := make([]error, len(j.needs))
	j.each(func(i int, need string) { _, errs[i] = j.finder(need) })
	return cmp.Or(errs...)
}

// finder returns what looks for a trait or a gesture in a frame.
func (j *judge) finder(need string) (func(sensors.Frame) (*models.Sample, error), error) {
	if need != RaisedHand {
		trait, err := j.library.Trait(need, DefaultScheme, j.plan.Sensor.Info())
		return trait.extract, err
	}
	hands, err := j.library.hands()
	return func(frame sensors.Frame) (*models.Sample, error) {
		box, err := hands.Raised(frame.Image)
		return &models.Sample{Box: box}, err
	}, err
}

type sighting struct {
	sample *models.Sample
	err    error
}

// An observation is what one frame shows of each need.
type observation map[string]sighting

func (j *judge) observe(frame sensors.Frame) observation {
	found := make([]sighting, len(j.needs))
	j.each(func(i int, need string) {
		find, err := j.finder(need)
		if found[i].err = err; err == nil {
			found[i].sample, found[i].err = find(frame)
		}
	})
	seen := observation{}
	for i, need := range j.needs {
		seen[need] = found[i]
	}
	return seen
}

func (o observation) wipe() {
	for _, s := range o {
		if s.sample != nil {
			s.sample.Wipe()
		}
	}
}

var errDistantHand = &models.Hint{Code: "hand-too-far", Text: "the hand is too far away: raise it beside your face"}

// lacks returns why the frame does not show all that a way needs, or nil.
func (o observation) lacks(way Way) error {
	for _, need := range way {
		if err := o[need].err; err != nil {
			return err
		}
	}
	// An open hand is about as long as its owner's face. A much smaller one is
	// a bystander's, or on a poster.
	length := func(box image.Rectangle) int { return max(box.Dx(), box.Dy()) }
	if slices.Contains(way, RaisedHand) && 2*length(o[RaisedHand].sample.Box) < length(o[Face].sample.Box) {
		return errDistantHand
	}
	return nil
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
		m := j.matchTrait(trait, seen[trait].sample)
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
			case !repeated:
				key := m.Match(seen[trait].sample)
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

func (j *judge) matchTrait(name string, sample *models.Sample) *Match {
	if sample.Liveness == models.Spoof {
		return nil
	}
	var glances, searches []*Matcher
	for _, m := range j.matchers {
		if m.Record.Trait == name {
			glances, searches = append(glances, m.glance()), append(searches, m)
		}
	}
	// A clear match on the last enrolment should not wait for a full search of the others.
	if len(searches) > 1 {
		searches = slices.Concat(glances, searches)
	}
	for _, m := range searches {
		if key := m.Match(sample); key != nil {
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
