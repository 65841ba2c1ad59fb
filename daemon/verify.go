package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/pipeline"
	"keyprint/internal/printable"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/sensors"
	"keyprint/tpm"
)

const maxPurpose = 256

// Verify runs one attempt. An error means that nothing was decided.
func (d *Daemon) Verify(ctx context.Context, c Caller, req api.Request) (api.Verdict, error) {
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return api.Verdict{}, err
	}
	matches, err := r.attempt(ctx, req, r.config.Action(req.Service))
	defer matches.Wipe()
	return verdict(matches), err
}

// ReleaseKey runs one attempt for root. After a match it also returns the
// enrolment's key for that purpose, which the caller wipes.
func (d *Daemon) ReleaseKey(ctx context.Context, c Caller, req api.Request, purpose string) (api.Verdict, *secret.Bytes, error) {
	r, err := d.beginAsRoot(c, req.User)
	if err != nil {
		return api.Verdict{}, nil, err
	}
	if purpose == "" || len(purpose) > maxPurpose {
		return api.Verdict{}, nil, api.Invalid.Errorf("a purpose has 1 to %d bytes", maxPurpose)
	}
	matches, err := r.attempt(ctx, req, r.config.Action(req.Service))
	if matches == nil {
		return api.Verdict{}, nil, err
	}
	defer matches.Wipe()
	return verdict(matches), matches[0].Key.ForPurpose(purpose), nil
}

func verdict(matches pipeline.Matches) api.Verdict {
	if matches == nil {
		return api.Verdict{}
	}
	return api.Verdict{Matched: true, Enrolment: matches[0].Meta.ID()}
}

func (r *request) attempt(ctx context.Context, req api.Request, action config.Action) (pipeline.Matches, error) {
	defer r.trim.hold()()
	matches, err := r.try(ctx, req, action)
	r.logVerdict(req.Service, matches, err)
	return matches, err
}

func (r *request) logVerdict(service string, matches pipeline.Matches, err error) {
	log := r.Log.With("USER", r.owner.Name, "SERVICE", printable.String(fmt.Sprintf("%.64s", service)), "CALLER_UID", r.caller.UID)
	switch {
	case matches != nil:
		log.Info("match", "ENROLMENT", matches[0].Meta.ID())
	case err == nil:
		log.Warn("no match")
	case !errors.Is(err, api.NotEnrolled):
		log.Info("no verdict", "CAUSE", err)
	}
}

// admit applies every rule that comes before a sensor may start.
func (r *request) admit(ctx context.Context, req api.Request, action config.Action) (*pipeline.Attempt, error) {
	if req.Timeout < 0 || req.Timeout > api.MaxTimeout {
		return nil, api.Invalid.Errorf("an attempt may take at most %v", api.MaxTimeout)
	}
	if err := r.requireLocal(ctx, req); err != nil {
		return nil, err
	}
	var err error
	if r.listed, err = r.store.List(r.owner); err != nil {
		return nil, err
	}
	return r.plan(req, action)
}

func (r *request) plan(req api.Request, action config.Action) (*pipeline.Attempt, error) {
	rules, used, err := r.allowed(action)
	if err != nil {
		return nil, err
	}
	if req.HomeLocked {
		return nil, errHomeLocked
	}
	present, err := r.sensors()
	if err != nil {
		return nil, err
	}
	attempt, err := r.prepare(rules, used, present)
	if err == nil {
		attempt.Lingering = r.lingerer(req)
	}
	return attempt, err
}

// prepare returns an attempt on the enrolments in used, unless the user must wait or type.
func (r *request) prepare(rules disk.Rules, used []record.Meta, present []sensors.Sensor) (*pipeline.Attempt, error) {
	plans := rules.Plans(present)
	if len(plans) == 0 {
		return nil, missingSensor(used[0])
	}
	if _, err := r.failures.Failures(r.owner.UID); err != nil {
		return nil, err
	}
	charge := func() error {
		if err := r.requireNoPasswordCheck(); err != nil {
			return err
		}
		return r.failures.Charge(r.owner.UID)
	}
	return &pipeline.Attempt{Library: r.Library, Plans: plans, Enrolled: used, Need: rules.Need, Progress: r.caller.Progress, Charge: charge}, r.requireNoPasswordCheck()
}

func (r *request) try(ctx context.Context, req api.Request, action config.Action) (pipeline.Matches, error) {
	defer func() { r.listed = nil }()
	ctx = manners{urgent: r.caller.UID == r.Root && r.config.Greets(req.Service)}.with(ctx)
	attempt, err := r.admit(ctx, req, action)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(req.Timeout, api.DefaultTimeout))
	defer cancel()
	matches, err := r.run(ctx, attempt, everything)
	if !errors.Is(err, store.ErrRevoked) && !errors.Is(err, record.ErrDamaged) {
		return matches, err
	}
	// Nothing opened, so nothing was decided. Those records may have taken the sensors from some that do open.
	entries, _ := r.unseal(ctx, everything) // with none, the first error stands
	entries.Wipe()
	if r.listed = entries; len(entries.Usable()) == 0 {
		return nil, err
	}
	second, refused := r.plan(req, action)
	if refused != nil {
		return nil, err
	}
	return r.run(ctx, second, everything)
}

// run tries those of the attempt's enrolments that are wanted.
func (r *request) run(ctx context.Context, attempt *pipeline.Attempt, want func(record.Meta) bool) (pipeline.Matches, error) {
	var entries store.Entries
	defer func() { entries.Wipe() }()
	attempt.Unseal = func(ctx context.Context) (_ []*record.Open, err error) {
		entries, err = r.unseal(ctx, func(m record.Meta) bool {
			return want(m) && slices.ContainsFunc(attempt.Plans, func(p pipeline.Plan) bool { return p.Tries(m) })
		})
		if err == nil && len(entries.Opened()) == 0 {
			err = r.nothingUsable(entries)
		}
		return entries.Opened(), err
	}
	matches, err := attempt.Run(ctx)
	if matches != nil {
		if err := r.failures.Reset(r.owner.UID); err != nil {
			r.Log.Error("cannot reset the failure count", "CAUSE", err)
		}
	}
	return matches, err
}

func (r *request) requireNoPasswordCheck() error {
	if r.checking.taken(r.owner.UID) {
		return api.Denied.Errorf("only the password itself will do just now")
	}
	return nil
}

func missingSensor(m record.Meta) error {
	return fmt.Errorf("%s was enrolled on %s, which is not there: plug it in, or enrol again", m.ID(), m.SensorID)
}

func (r *request) nothingUsable(entries store.Entries) error {
	for _, e := range entries {
		if e.Err != nil {
			return unusable(e)
		}
	}
	return api.NotEnrolled.Errorf("%s has nothing enrolled: run keyprint enroll", r.owner.Name)
}

func unusable(e store.Entry) error {
	if errors.Is(e.Err, record.ErrNewer) {
		return fmt.Errorf("%s: %w: upgrade keyprint", e.ID, e.Err)
	}
	return fmt.Errorf("%s: %w: remove it and enrol again", e.ID, e.Err)
}

func (r *request) unseal(ctx context.Context, want func(record.Meta) bool) (store.Entries, error) {
	leave, err := r.queue(ctx, &r.reading, tpmTimeout)
	if err != nil {
		return nil, err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, tpmTimeout)
	defer cancel()
	entries, err := r.store.Unseal(ctx, r.owner, want)
	if errors.Is(err, tpm.ErrEmpty) {
		err = fmt.Errorf("%w: enrol again", err)
	}
	return entries, err
}
