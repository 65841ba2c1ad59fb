package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/record"
	"keyprint/models"
	"keyprint/sensors"
)

const (
	// MaxDecisions is how many good frames one attempt may decide on.
	MaxDecisions = 5
	// decisionPace spreads them out: five frames in a row would all fail alike.
	decisionPace = 500 * time.Millisecond
)

// An Attempt asks whether a user's enrolled trait is at one of their sensors.
type Attempt struct {
	Library *Library
	Plans   []Plan
	// Need is how many different factors must match, in any frames. Zero means one.
	Need int
	// Unseal returns the enrolments to try, which stay the caller's. It runs
	// once, while the sensors start.
	Unseal func(ctx context.Context) ([]*record.Open, error)
	// Charge counts the attempt as a failure. It runs once, before the first
	// decision, and its error ends the attempt.
	Charge func() error
	// Progress may be called from several goroutines.
	Progress func(api.Progress)
	// Lingering, if set, means that a face counts only after the view has been
	// empty. It hears whether one is still there.
	Lingering func(stillThere bool)
}

// A Match is a released key.
type Match struct {
	Meta record.Meta
	Key  *record.Key
}

// Matches have one factor each. Their owner calls Wipe.
type Matches []Match

// Wipe erases the keys.
func (ms Matches) Wipe() {
	for _, m := range ms {
		m.Key.Wipe()
	}
}

func (ms Matches) prove(meta record.Meta) bool {
	return slices.ContainsFunc(ms, func(m Match) bool { return Factor(m.Meta) == Factor(meta) })
}

// Run watches every plan's sensor until enough has matched, MaxDecisions frames
// have been decided, the frames run out or ctx ends. It returns the matches in
// the order of their IDs, or nil and no error if what it decided was not
// enough. Nothing that it started outlives it.
func (a *Attempt) Run(ctx context.Context) (Matches, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &run{Attempt: a, stop: stop, unsealed: make(chan struct{})}
	go func() {
		if r.records, r.unsealErr = a.Unseal(ctx); r.unsealErr != nil {
			stop()
		}
		close(r.unsealed)
	}()
	var wg sync.WaitGroup
	errs := make([]error, len(a.Plans))
	for i, plan := range a.Plans {
		wg.Go(func() { errs[i] = r.follow(ctx, plan) })
	}
	wg.Wait()
	stop()
	<-r.unsealed

	if r.enough() {
		slices.SortFunc(r.matches, func(a, b Match) int { return cmp.Compare(a.Meta.ID(), b.Meta.ID()) })
		return r.matches, nil
	}
	r.matches.Wipe()
	switch {
	case r.decisions > 0:
		return nil, nil
	case r.unsealErr != nil && !errors.Is(r.unsealErr, context.Canceled):
		return nil, r.unsealErr
	}
	// What the user can change at a working sensor says more than another's absence.
	for _, err := range errs {
		if errors.Is(err, api.NoSample) {
			errs[0] = err
		}
	}
	return nil, cmp.Or(r.chargeErr, cmp.Or(errs...))
}

type run struct {
	*Attempt
	stop context.CancelFunc

	unsealed  chan struct{} // closed once the next two are set
	records   []*record.Open
	unsealErr error

	mu        sync.Mutex // held for each decision
	decisions int
	chargeErr error
	matches   Matches
}

func (r *run) enough() bool { return len(r.matches) >= max(r.Need, 1) }

// follow runs one plan. Its error matters only if no frame was decided on.
func (r *run) follow(ctx context.Context, plan Plan) error {
	j := newJudge(r.Library, plan)
	defer j.wipe()
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	loaded := sync.OnceValue(j.load)
	go func() {
		if loaded() != nil {
			abandon()
		}
	}()

	w, door := watcher{progress: r.Progress}, doorway{report: r.Lingering}
	var resting pause
	err := w.watch(ctx, plan.Sensor, plan.prompt(), func(frame sensors.Frame) error {
		if err := loaded(); err != nil || resting.holds(frame) {
			return err
		}
		seen := j.observe(frame)
		defer seen.wipe()
		door.screen(frame, seen)
		ways, err := j.complete(seen)
		if err != nil {
			return err
		}
		<-r.unsealed
		if r.unsealErr != nil {
			return r.unsealErr
		}
		if err := j.prepare(r.records); err != nil {
			return err
		}
		resting.start(frame, decisionPace)
		return r.decide(ctx, j, ways, seen)
	})
	return cmp.Or(loaded(), err, w.noSample("nothing to decide on"))
}

var errAnother = &models.Hint{Code: "another", Text: "that matched: now show another"}

func (r *run) decide(ctx context.Context, j *judge, ways []Way, seen observation) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return errEnough
	}
	// What has matched stays in view for a while, and must not use up the attempt.
	ways = slices.DeleteFunc(ways, func(w Way) bool { return j.addsNothing(w, seen, r.matches) })
	if len(ways) == 0 {
		return errAnother
	}
	if r.decisions == 0 {
		if r.chargeErr = r.Charge(); r.chargeErr != nil {
			r.stop()
			return errEnough
		}
	}
	r.decisions++
	before := len(r.matches)
	for i := 0; i < len(ways) && !r.enough(); i++ {
		for _, m := range j.match(ways[i], seen) {
			if r.matches.prove(m.Meta) {
				m.Key.Wipe()
			} else {
				r.matches = append(r.matches, m)
			}
		}
	}
	if r.enough() || r.decisions == MaxDecisions {
		r.stop()
	} else if len(r.matches) > before {
		return errAnother
	}
	return nil
}
