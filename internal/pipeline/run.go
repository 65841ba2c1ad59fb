package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"keyprint/internal/record"
	"keyprint/models"
	"keyprint/sensors"
)

// A run is an Attempt under way.
type run struct {
	*Attempt
	stop context.CancelFunc

	unsealed  chan struct{} // closed once the next two are set
	records   []*record.Open
	unsealErr error

	mu        sync.Mutex // held for each decision
	decisions int
	readers   int // that may still be touched
	chargeErr error
	matches   Matches
}

func (r *run) enough() bool { return len(r.matches) >= max(r.Need, 1) }

func (r *run) decisionsLeft() int {
	return min(cmp.Or(r.Decisions, MaxDecisions), MaxDecisions) - r.decisions
}

func (r *run) countReaders(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readers += n
}

// follow runs one plan. Its error matters only if no frame was decided on.
func (r *run) follow(ctx context.Context, plan Plan) error {
	j := &judge{library: r.Library, plan: plan, needs: plan.needs(r.Enrolled)}
	defer j.wipe()
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	loaded := sync.OnceValue(j.load)
	go func() {
		// A reader may turn out to be a chip, which needs no model.
		if loaded() != nil && !touched(plan.Sensor) {
			abandon()
		}
	}()

	if touched(plan.Sensor) {
		r.countReaders(1)
		defer r.countReaders(-1)
	}
	w := watcher{progress: r.Progress}
	stream, err := w.open(ctx, plan.Sensor, plan.prompt)
	if err != nil {
		return cmp.Or(loaded(), err)
	}
	defer stream.Close()
	step := frames(ctx, stream, r.judging(ctx, j, loaded))
	if chip, ok := stream.(sensors.Chip); ok {
		step = r.askChip(ctx, plan, chip)
	}
	err = w.repeat(ctx, plan.Sensor, step)
	return cmp.Or(loaded(), err, w.noSample("nothing to decide on"))
}

var errAnother = &models.Hint{Code: "another", Text: "that matched: now show another"}

// judging returns what decides on each good frame.
func (r *run) judging(ctx context.Context, j *judge, loaded func() error) func(sensors.Frame) error {
	door := doorway{report: r.Lingering}
	var resting pause
	var late straggler
	return func(frame sensors.Frame) error {
		if err := loaded(); err != nil || resting.holds(frame) {
			return err
		}
		seen := j.observe(frame)
		defer seen.wipe()
		door.screen(frame, seen)
		late.screen(frame, seen)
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

		r.mu.Lock()
		defer r.mu.Unlock()
		if !touched(j.plan.Sensor) && r.readers > 0 && r.decisions > 0 && r.decisionsLeft() <= touchReserve {
			return nil
		}
		// What has matched stays in view for a while, and must not use up the attempt.
		ways = slices.DeleteFunc(ways, func(w Way) bool { return j.addsNothing(w, seen, r.matches) })
		if len(ways) == 0 && ctx.Err() == nil {
			return errAnother
		}
		return r.decide(ctx, j.plan, func() {
			for i := 0; i < len(ways) && !r.enough(); i++ {
				r.add(j.match(ways[i], seen)...)
			}
		})
	}
}

// decide spends one decision on try, which adds what matches. It needs the lock.
func (r *run) decide(ctx context.Context, plan Plan, try func()) error {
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
	before := len(r.matches)
	switch try(); {
	case r.enough() || r.decisionsLeft() <= 0:
		r.stop()
	case len(r.matches) > before:
		return errAnother
	case touched(plan.Sensor):
		r.Progress(mismatch(plan.Sensor.Info()))
	}
	return nil
}

func (r *run) add(matches ...Match) {
	for _, m := range matches {
		if r.matches.prove(m.Meta) {
			m.Key.Wipe()
		} else {
			r.matches = append(r.matches, m)
		}
	}
}
