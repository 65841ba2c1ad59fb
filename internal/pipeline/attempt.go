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
	// Enrolled says which schemes' models to load before the records are unsealed. It may be empty if all have the default.
	Enrolled []record.Meta
	// Need is how many different factors must match, in any frames. Zero means one.
	Need int
	// Decisions, if set, lowers MaxDecisions.
	Decisions int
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
