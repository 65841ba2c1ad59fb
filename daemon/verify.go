package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/printable"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/tpm"
)

const maxPurpose = 256

// Verify runs one attempt. An error means that nothing was decided.
func (d *Daemon) Verify(ctx context.Context, c Caller, req api.Request) (api.Verdict, error) {
	match, err := d.attempt(ctx, c, req)
	if match == nil {
		return api.Verdict{}, err
	}
	match.Key.Wipe()
	return api.Verdict{Matched: true, Enrolment: match.Meta.ID()}, nil
}

// ReleaseKey runs one attempt for root. After a match it also returns the
// enrolment's key for that purpose, which the caller wipes.
func (d *Daemon) ReleaseKey(ctx context.Context, c Caller, req api.Request, purpose string) (api.Verdict, *secret.Bytes, error) {
	if c.UID != d.Root {
		return api.Verdict{}, nil, api.Denied.Errorf("only root may receive a key")
	}
	if purpose == "" || len(purpose) > maxPurpose {
		return api.Verdict{}, nil, api.Invalid.Errorf("a purpose has 1 to %d bytes", maxPurpose)
	}
	match, err := d.attempt(ctx, c, req)
	if match == nil {
		return api.Verdict{}, nil, err
	}
	defer match.Key.Wipe()
	return api.Verdict{Matched: true, Enrolment: match.Meta.ID()}, match.Key.ForPurpose(purpose), nil
}

func (d *Daemon) attempt(ctx context.Context, c Caller, req api.Request) (*pipeline.Match, error) {
	defer d.trim.hold()()
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return nil, err
	}
	match, err := r.attempt(ctx, req)
	log := d.Log.With("USER", r.owner.Name, "SERVICE", printable.String(fmt.Sprintf("%.64s", req.Service)), "CALLER_UID", c.UID)
	switch {
	case match != nil:
		log.Info("match", "ENROLMENT", match.Meta.ID())
	case err == nil:
		log.Warn("no match")
	case !errors.Is(err, api.NotEnrolled):
		log.Info("no verdict", "CAUSE", err)
	}
	return match, err
}

func (r *request) attempt(ctx context.Context, req api.Request) (*pipeline.Match, error) {
	if req.Timeout < 0 || req.Timeout > api.MaxTimeout {
		return nil, api.Invalid.Errorf("an attempt may take at most %v", api.MaxTimeout)
	}
	if err := r.requireLocal(ctx, req); err != nil {
		return nil, err
	}
	plans, err := r.plan(r.config.Action(req.Service))
	if err != nil {
		return nil, err
	}
	if _, err := r.failures.Failures(r.owner.UID); err != nil {
		return nil, err
	}
	if err := r.requireNoPasswordCheck(); err != nil {
		return nil, err
	}

	var entries store.Entries
	defer func() { entries.Wipe() }()
	attempt := pipeline.Attempt{
		Library:   r.Library,
		Plans:     plans,
		Progress:  r.caller.Progress,
		Lingering: r.lingerer(req),
		Charge: func() error {
			if err := r.requireNoPasswordCheck(); err != nil {
				return err
			}
			return r.failures.Charge(r.owner.UID)
		},
		Unseal: func(ctx context.Context) (opened []*record.Open, err error) {
			entries, err = r.unseal(ctx, func(m record.Meta) bool {
				return slices.ContainsFunc(plans, func(p pipeline.Plan) bool { return p.Tries(m) })
			})
			if err != nil {
				return nil, err
			}
			for _, e := range entries {
				if e.Open != nil {
					opened = append(opened, e.Open)
				}
			}
			if len(opened) == 0 {
				return nil, r.nothingUsable(entries)
			}
			return opened, nil
		},
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(req.Timeout, api.DefaultTimeout))
	defer cancel()
	match, err := attempt.Run(ctx)
	if match != nil {
		if err := r.failures.Reset(r.owner.UID); err != nil {
			r.Log.Error("cannot reset the failure count", "CAUSE", err)
		}
	}
	return match, err
}

func (r *request) requireNoPasswordCheck() error {
	if r.checking.taken(r.owner.UID) {
		return api.Denied.Errorf("only the password itself will do just now")
	}
	return nil
}

// plan picks the sensors that can prove enough for an action.
func (r *request) plan(action config.Action) ([]pipeline.Plan, error) {
	entries, err := r.store.List(r.owner)
	if err != nil {
		return nil, err
	}
	usable := slices.DeleteFunc(slices.Clone(entries), func(e store.Entry) bool { return e.Err != nil })
	if len(usable) == 0 {
		return nil, r.nothingUsable(entries)
	}
	present, err := r.sensors()
	if err != nil {
		return nil, err
	}
	var plans []pipeline.Plan
	problem := missingSensor(usable[0].Meta)
	for _, sensor := range present {
		var traits []string
		for _, e := range usable {
			if pipeline.Pinned(e.Meta, sensor.Info()) {
				traits = append(traits, e.Meta.Trait)
			}
		}
		if ways := ways(r.config.Policy, action, sensor.Info(), traits); len(ways) > 0 {
			plans = append(plans, pipeline.Plan{Sensor: sensor, Ways: ways})
		} else if len(traits) > 0 {
			problem = api.NotEnrolled.Errorf("the policy does not let a %s on %s open this", traits[0], sensor.Info().ID)
		}
	}
	if len(plans) == 0 {
		return nil, problem
	}
	return plans, nil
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
	ctx, cancel := context.WithTimeout(ctx, tpmTimeout)
	defer cancel()
	entries, err := r.store.Unseal(ctx, r.owner, want)
	if errors.Is(err, tpm.ErrEmpty) {
		err = fmt.Errorf("%w: enrol again", err)
	}
	return entries, err
}
