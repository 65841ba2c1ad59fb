package daemon

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/store"
)

// List describes a user's enrolments without waking the TPM.
func (d *Daemon) List(c Caller, user string) ([]api.Enrolment, error) {
	_, entries, err := d.entries(c, user)
	list := make([]api.Enrolment, len(entries))
	for i, e := range entries {
		list[i] = describe(e)
	}
	return list, err
}

// Remove revokes the enrolment with that ID, all those of that trait, or all
// if which is "all". It returns their IDs.
func (d *Daemon) Remove(ctx context.Context, c Caller, user, which string) ([]string, error) {
	r, entries, err := d.entries(c, user)
	if err != nil {
		return nil, err
	}
	which = strings.ToLower(strings.TrimSpace(which))
	if trait, err := pipeline.Canonical(which); err == nil {
		which = trait
	}
	var ids []string
	for _, e := range entries {
		if which == "all" || which == strings.ToLower(e.ID) || which == describe(e).Trait {
			ids = append(ids, e.ID)
		}
	}
	if len(ids) == 0 {
		return nil, api.NotEnrolled.Errorf("%s has no enrolment %.64q: keyprint list shows them", r.owner.Name, which)
	}
	err = r.change(ctx, func(ctx context.Context) error {
		going := func(m record.Meta) bool { return pipeline.OnChip(m) && slices.Contains(ids, m.ID()) }
		var prints store.Entries
		if slices.ContainsFunc(entries.Usable(), going) {
			prints, _ = r.unseal(ctx, going) // a record that does not open names no print
			defer prints.Wipe()
		}
		err := r.withdrawFromDisks(ctx, ids, func() error { return r.store.Remove(ctx, r.owner.UID, ids...) })
		if err == nil {
			r.forgetOnChips(ctx, prints.Opened())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	d.Log.Info("revoked", "USER", r.owner.Name, "ENROLMENT", strings.Join(ids, " "), "CALLER_UID", c.UID)
	return ids, nil
}

// entries also lets root reach what a deleted account left, by its name or its uid.
func (d *Daemon) entries(c Caller, user string) (*request, store.Entries, error) {
	owner, err := d.account(c, user)
	deleted := errors.Is(err, api.UnknownUser) && c.UID == d.Root
	if deleted {
		if uid, bad := strconv.ParseUint(user, 10, 32); bad == nil {
			owner, err = store.Owner{Name: user, UID: uint32(uid)}, nil
		}
		for _, s := range d.stores {
			if gone, found := s.Find(user); found {
				owner, err = gone, nil
			}
		}
	}
	if err != nil {
		return nil, nil, err
	}
	r, err := d.begin(c, owner)
	if err != nil {
		return nil, nil, err
	}
	entries, err := r.store.List(owner)
	if deleted && user != strconv.FormatUint(uint64(owner.UID), 10) {
		// The rest may belong to the uid's next holder.
		entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Err != nil })
	}
	return r, entries, err
}

func describe(e store.Entry) api.Enrolment {
	trait, _, _ := strings.Cut(e.ID, ".")
	if e.Err != nil {
		return api.Enrolment{ID: e.ID, Trait: trait, Problem: e.Err.Error()}
	}
	m, kind := e.Meta, api.Bound
	if m.Gated {
		kind = api.Gated
	}
	return api.Enrolment{ID: e.ID, Trait: trait, Kind: kind, Model: m.Model, Scheme: m.Scheme, Sensor: m.SensorID, Created: m.Created}
}
