package pipeline

import (
	"cmp"
	"image"
	"slices"
	"sync"
	"time"

	"keyprint/internal/record"
	"keyprint/models"
	"keyprint/sensors"
)

// A need is something to look for in a frame: a gesture, or a trait as one scheme's model sees it.
type need struct{ name, scheme string }

// needOf returns what an enrolment is tried with. A finger's fallbacks take the default's samples.
func needOf(meta record.Meta) need {
	if meta.Scheme == MinutiaeScheme || !slices.Contains(Schemes(meta.Trait), meta.Scheme) {
		return need{meta.Trait, DefaultScheme}
	}
	return need{meta.Trait, meta.Scheme}
}

// needs lists once what the plan's ways need, under the schemes of the enrolments that it tries.
func (p Plan) needs(enrolled []record.Meta) (all []need) {
	for _, name := range slices.Concat(p.Ways...) {
		before := len(all)
		for _, meta := range enrolled {
			if meta.Trait == name && p.Tries(meta) {
				all = append(all, needOf(meta))
			}
		}
		if len(all) == before {
			all = append(all, need{name, DefaultScheme})
		}
	}
	slices.SortFunc(all, func(a, b need) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.scheme, b.scheme)) })
	return slices.Compact(all)
}

// each runs f for every need at once, since each keeps a core busy.
func (j *judge) each(f func(i int, n need)) {
	j.library.lent.RLock()
	defer j.library.lent.RUnlock()
	var wg sync.WaitGroup
	for i, n := range j.needs[1:] {
		wg.Go(func() { f(i+1, n) })
	}
	f(0, j.needs[0])
	wg.Wait()
}

// load gets the models ready while the sensor starts.
func (j *judge) load() error {
	errs := make([]error, len(j.needs))
	j.each(func(i int, n need) { _, errs[i] = j.finder(n) })
	return cmp.Or(errs...)
}

// finder returns what looks for a need in a frame.
func (j *judge) finder(n need) (func(sensors.Frame) (*models.Sample, error), error) {
	if n.name != RaisedHand {
		trait, err := j.library.Trait(n.name, n.scheme, j.plan.Sensor.Info())
		return trait.extract, err
	}
	hands, err := j.library.hands()
	return func(frame sensors.Frame) (*models.Sample, error) {
		box, err := hands.Raised(frame.Image)
		return &models.Sample{Box: box}, err
	}, err
}

type sighting struct {
	need
	sample *models.Sample
	err    error
}

// An observation is what one frame shows of each need.
type observation []sighting

func (j *judge) observe(frame sensors.Frame) observation {
	seen := make(observation, len(j.needs))
	j.each(func(i int, n need) {
		find, err := j.finder(n)
		if seen[i].need, seen[i].err = n, err; err == nil {
			seen[i].sample, seen[i].err = find(frame)
		}
	})
	return seen
}

func (o observation) wipe() {
	for _, s := range o {
		if s.sample != nil {
			s.sample.Wipe()
		}
	}
}

// of returns a sighting of a trait or gesture, a successful one if any is.
func (o observation) of(name string) (best sighting) {
	for _, s := range o {
		if s.name == name && (best.name == "" || best.err != nil && s.err == nil) {
			best = s
		}
	}
	return best
}

// sampleFor returns nil unless the frame gave the enrolment's model a sample that is no spoof.
func (o observation) sampleFor(meta record.Meta) *models.Sample {
	i := slices.IndexFunc(o, func(s sighting) bool { return s.need == needOf(meta) })
	if i < 0 || o[i].err != nil || o[i].sample.Liveness == models.Spoof {
		return nil
	}
	return o[i].sample
}

var errDistantHand = &models.Hint{Code: "hand-too-far", Text: "the hand is too far away: raise it beside your face"}

// lacks returns why the frame does not show all that a way needs, or nil.
func (o observation) lacks(way Way) error {
	for _, name := range way {
		if err := o.of(name).err; err != nil {
			return err
		}
	}
	// An open hand is about as long as its owner's face. A much smaller one is
	// a bystander's, or on a poster.
	length := func(box image.Rectangle) int { return max(box.Dx(), box.Dy()) }
	if slices.Contains(way, RaisedHand) && 2*length(o.of(RaisedHand).sample.Box) < length(o.of(Face).sample.Box) {
		return errDistantHand
	}
	return nil
}

// patience is how long live sensors wait for all of the traits that were
// enrolled together, before those in view must carry the rest.
const patience = 1500 * time.Millisecond

// A straggler holds back samples that lack a trait, until patience has run out once.
type straggler struct{ waiting *pause }

func (w *straggler) screen(frame sensors.Frame, seen observation) {
	for i, s := range seen {
		if s.err != nil || s.sample.Lacks == nil {
			continue
		}
		if w.waiting == nil {
			w.waiting = new(pause)
			w.waiting.start(frame, patience)
		}
		if w.waiting.holds(frame) {
			seen[i].err = s.sample.Lacks
		}
	}
}
