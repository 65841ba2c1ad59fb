package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
)

// resumeDelay is how often a wait that was put off asks whether it may go on.
const resumeDelay = 500 * time.Millisecond

var errDisplaced = api.Busy.Errorf("another request wants the reader")

// VerifyFinger waits for one touch for as long as ctx lasts, as a lock screen
// does. It calls begun once the request is admitted, before the reader starts.
// From then on it lets go of the reader for any newer request, or while its
// caller may not use it, and takes it up again afterwards.
func (d *Daemon) VerifyFinger(ctx context.Context, c Caller, req FingerRequest, begun func()) (matched bool, err error) {
	// The wait may last for hours, so it must not put off the trimming after other requests.
	defer d.Tidy()
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return false, err
	}
	w := &fingerWait{request: r, FingerRequest: req}
	w.begin = sync.OnceFunc(func() { w.begun = true; begun() })
	matches, err := w.wait(ctx)
	defer matches.Wipe()
	r.logVerdict(cmp.Or(req.Service, "fprintd"), matches, err)
	return matches != nil, err
}

// A fingerWait is a run of attempts, each admitted afresh, of which only the last decides.
type fingerWait struct {
	*request
	FingerRequest
	begin          func()
	begun, patient bool
}

func (w *fingerWait) wait(ctx context.Context) (pipeline.Matches, error) {
	for {
		matches, again, err := w.round(ctx)
		if !again {
			return matches, err
		}
		for pause := err != nil; pause; pause = w.patient && w.sensorUse.taken(w.Reader) {
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-time.After(resumeDelay):
			}
		}
		if w.config, err = config.Load(w.ConfigFile); err != nil {
			return nil, err
		}
	}
}

// round makes one attempt. If another should follow, an error means after a pause.
func (w *fingerWait) round(outer context.Context) (_ pipeline.Matches, again bool, _ error) {
	ctx, interrupt := context.WithCancelCause(outer)
	defer interrupt(nil)
	ctx, cancel := context.WithTimeout(ctx, api.MaxTimeout)
	defer cancel()
	ctx = manners{giveWay: func() { interrupt(errDisplaced) }, patient: w.patient}.with(ctx)

	matches, err := w.try(ctx)
	switch cause := context.Cause(ctx); {
	case err == nil || !w.begun || outer.Err() != nil:
		return matches, false, err
	case errors.Is(cause, errDisplaced):
		w.patient = true
		return nil, true, cause
	case cause != nil:
		w.patient = false
		return nil, true, nil
	}
	return nil, errors.Is(err, api.Busy) || errors.Is(err, api.Denied), err
}

func (w *fingerWait) try(ctx context.Context) (pipeline.Matches, error) {
	rules, used, err := w.admit(ctx)
	if err != nil {
		return nil, err
	}
	present, listErr := w.readers(ctx)
	attempt, err := w.prepare(rules, used, present)
	if len(present) == 0 {
		err = cmp.Or(listErr, err)
	}
	if err != nil {
		return nil, err
	}
	attempt.Decisions = rules.Need // the client counts its own tries
	among := func(list []record.Meta, m record.Meta) bool {
		return slices.ContainsFunc(list, func(o record.Meta) bool { return o.ID() == m.ID() && o.Created == m.Created })
	}
	// The touch may come long after: from whoever has the seat by then, or from a finger since revoked.
	charge := attempt.Charge
	attempt.Charge = func() error {
		_, now, err := w.admit(ctx)
		if err == nil && slices.ContainsFunc(used, func(m record.Meta) bool { return !among(now, m) }) {
			err = api.Busy.Errorf("the enrolments have changed")
		}
		if err != nil {
			return err
		}
		return charge()
	}
	w.begin()
	return w.run(ctx, attempt, func(m record.Meta) bool { return among(used, m) })
}

// admit returns the policy's rules for the fingers that count.
func (w *fingerWait) admit(ctx context.Context) (all disk.Rules, used []record.Meta, err error) {
	if err := w.requireLocal(ctx, api.Request{Service: w.Service}); err != nil {
		return all, nil, err
	}
	if used, err = w.fingers(w.FingerRequest); err != nil || len(used) == 0 {
		return all, nil, cmp.Or(err, w.noFinger())
	}
	all, used = rules(w.config, config.Login, used)
	// A user's own program can open no more than their screen. Root's may be sudo, and does not say.
	if w.caller.UID == w.Root && !w.config.Greets(w.Service) {
		need := all.Need
		all, used = rules(w.config, config.Elevate, used)
		all.Need = max(all.Need, need)
	}
	if len(used) < all.Need {
		return all, nil, api.NotEnrolled.Errorf("the policy does not let these fingers of %s open this", w.owner.Name)
	}
	return all, used, nil
}
