package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/store"
	"keyprint/sensors"
)

// protect makes a record of the samples, and stores it.
func (r *request) protect(ctx context.Context, req api.EnrolRequest, e *pipeline.Enrolment, samples pipeline.Samples, entries store.Entries) (_ record.Meta, err error) {
	sensor := e.Sensor.Info()
	var same []*record.Open
	for _, old := range entries.Opened() {
		if pipeline.Pinned(old.Meta, sensor) && e.Recognises(old, samples, len(entries)) {
			same = append(same, old)
		}
	}

	var rec *record.Open
	switch {
	case !req.Add:
		rec, err = e.Protect(samples, slices.Concat(same, entries.Opened())...)
	case len(same) > 0:
		rec, err = e.Extend(same[0], samples, len(entries))
		same = same[:1]
	default:
		err = api.NoSample.Errorf("the samples match no enrolment, so nothing was added: enrol them on their own")
	}
	if err != nil {
		return record.Meta{}, pipeline.AsRefusal(err)
	}
	defer rec.Wipe()
	err = r.put(ctx, req, sensor, rec, entries, same)
	return rec.Meta, err
}

// put stores a record in the place of those that it supersedes.
func (r *request) put(ctx context.Context, req api.EnrolRequest, sensor sensors.Info, rec *record.Open, entries store.Entries, same []*record.Open) error {
	rec.User, rec.UID, rec.Name, rec.Created = r.owner.Name, r.owner.UID, req.Name, time.Now().Unix()
	rec.SensorKind, rec.SensorID, rec.Infrared = string(sensor.Kind), sensor.ID, sensor.Infrared
	replaced, err := place(rec, entries, same)
	if err == nil {
		err = r.withdrawFromDisks(ctx, replaced, func() error { return r.store.Put(ctx, rec, replaced...) })
	}
	if err != nil {
		return err
	}
	r.forgetOnChips(ctx, slices.DeleteFunc(entries.Opened(), func(old *record.Open) bool {
		return !slices.Contains(replaced, old.ID()) || slices.Contains(same, old)
	}))
	if len(replaced) > 0 && !req.Add {
		r.note("this replaces the earlier " + strings.Join(replaced, " and "))
	}
	if len(ways(r.config, config.Login, sensor, []string{req.Trait})) == 0 {
		r.note("under the policy, a " + req.Trait + " on this sensor unlocks nothing by itself")
	}
	if len(pipeline.Parts(req.Trait)) > 1 {
		r.note("where the policy accepts this enrolment, it takes its sensors before any enrolment of a single trait")
	}
	const gated = "so this enrolment is gated: a match hands over a key that is sealed beside it, and it opens a disk only with a PIN"
	switch {
	case pipeline.OnChip(rec.Meta):
		r.note("the reader matches on its chip, at an unknown false accept rate, " + gated)
	case rec.Gated && req.Scheme == rec.Scheme:
		r.note("the scheme " + rec.Scheme + " gives only a verdict, " + gated)
	case rec.Gated:
		r.note("the samples show too little to bind a key to, " + gated)
	}
	return nil
}

// place names the record if the user did not, and returns the IDs that it replaces.
func place(rec *record.Open, entries store.Entries, same []*record.Open) (replaced []string, err error) {
	if len(same) > 0 {
		rec.Name = cmp.Or(rec.Name, same[0].Name)
	}
	var taken []string
	for _, e := range entries {
		switch {
		case errors.Is(e.Err, store.ErrRevoked), errors.Is(e.Err, store.ErrForeign):
			// Its name is free, since it will never open for this user.
		case e.ID == rec.ID(), slices.Contains(same, e.Open):
			replaced = append(replaced, e.ID)
		default:
			taken = append(taken, e.ID)
		}
	}
	if len(taken) >= MaxEnrolments {
		return nil, api.Invalid.Errorf("%s has %d enrolments, which is the limit: remove one", rec.User, MaxEnrolments)
	}
	for n := 1; rec.Name == "" || slices.Contains(taken, rec.ID()); n++ {
		rec.Name = strconv.Itoa(n)
	}
	return replaced, nil
}
