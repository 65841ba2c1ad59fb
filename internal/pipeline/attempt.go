package pipeline

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/record"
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

// A Match is a released key. Its owner wipes the key.
type Match struct {
	Meta record.Meta
	Key  *record.Key
}

// Run watches every plan's sensor until a frame matches, MaxDecisions have
// failed, the frames run out or ctx ends. It returns nil and no error if it
// decided against at least one frame. Nothing that it started outlives it.
func (a *Attempt) Run(ctx context.Context) (*Match, error) {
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

	switch {
	case r.match != nil:
		return r.match, nil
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
	match     *Match
}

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
		return r.decide(ctx, func() *Match {
			for _, way := range ways {
				if match := j.match(way, seen); match != nil {
					return match
				}
			}
			return nil
		})
	})
	return cmp.Or(loaded(), err, w.noSample("nothing to decide on"))
}

func (r *run) decide(ctx context.Context, match func() *Match) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return errEnough
	}
	if r.decisions == 0 {
		if r.chargeErr = r.Charge(); r.chargeErr != nil {
			r.stop()
			return errEnough
		}
	}
	r.decisions++
	if r.match = match(); r.match != nil || r.decisions == MaxDecisions {
		r.stop()
	}
	return nil
}
