package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"keyprint/internal/api"
	"keyprint/internal/record"
	"keyprint/sensors"
)

// MaxDecisions is how many good frames one attempt may decide on.
const MaxDecisions = 5

// A Way is the traits that one frame must show, and match, to pass.
type Way []string

// A Plan is what one sensor may prove in an attempt.
type Plan struct {
	Sensor sensors.Sensor
	Ways   []Way
}

// Tries reports whether the plan has a use for an enrolment.
func (p Plan) Tries(meta record.Meta) bool {
	return Pinned(meta, p.Sensor.Info()) && slices.ContainsFunc(p.Ways, func(w Way) bool { return slices.Contains(w, meta.Trait) })
}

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
	j := &judge{library: r.Library, plan: plan}
	defer j.wipe()
	var loading sync.WaitGroup
	defer loading.Wait()
	loading.Go(j.load)

	w := watcher{progress: r.Progress}
	err := w.watch(ctx, plan.Sensor, prompt(plan), func(frame sensors.Frame) error {
		loading.Wait()
		seen, err := j.observe(frame)
		defer seen.wipe()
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
		return r.decide(ctx, func() *Match { return j.match(seen) })
	})
	if err != nil {
		return err
	}
	return w.noSample("nothing to decide on")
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

func prompt(plan Plan) string {
	ways := make([]string, len(plan.Ways))
	for i, way := range plan.Ways {
		ways[i] = "show your " + strings.Join(way, " and ")
	}
	return strings.Join(ways, ", or ")
}
