package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/sensors"
	"keyprint/tpm"
)

const maxName = 32

// Enrol stores a new enrolment. It replaces one of the same name, and any on
// the same sensor that the new samples match: two records of one trait of one
// person tell far more than one.
func (d *Daemon) Enrol(ctx context.Context, c Caller, req api.EnrolRequest, password *secret.Bytes) (api.Enrolment, error) {
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return api.Enrolment{}, err
	}
	meta, err := r.enrol(ctx, req, func(ctx context.Context) error { return r.requirePassword(ctx, password) }, password)
	if err != nil {
		return api.Enrolment{}, err
	}
	return describe(store.Entry{ID: meta.ID(), Meta: meta}), nil
}

// enrol starts no sensor unless authorise passes. The password is for the
// keyring, and is nil if someone else checked it.
func (r *request) enrol(ctx context.Context, req api.EnrolRequest, authorise func(context.Context) error, password *secret.Bytes) (record.Meta, error) {
	defer r.trim.hold()()
	var none record.Meta
	name, err := cleanName(req.Name)
	if err != nil {
		return none, err
	}
	if err := r.requireLocal(ctx, api.Request{}); err != nil {
		return none, err
	}
	sensor, err := r.chooseSensor(req)
	if err != nil {
		return none, err
	}
	trait, err := r.Library.Trait(req.Trait, cmp.Or(req.Scheme, pipeline.DefaultScheme), sensor.Info())
	if err != nil {
		return none, err
	}
	if err := authorise(ctx); err != nil {
		return none, err
	}
	// A TPM that is of no use should say so before the user goes to any trouble.
	if err := r.probeStore(ctx); err != nil {
		return none, err
	}

	enrolment := pipeline.Enrolment{Trait: trait, Sensor: sensor, Progress: r.caller.Progress}
	if req.Preview {
		enrolment.Preview = r.caller.Preview
	}
	collecting, cancel := context.WithTimeout(ctx, enrolTimeout)
	defer cancel()
	samples, err := enrolment.Collect(collecting)
	if err != nil {
		return none, err
	}
	defer samples.Wipe()
	req.Name = name
	var kept record.Meta
	err = r.change(ctx, func(ctx context.Context) (err error) {
		if kept, err = r.keep(ctx, req, &enrolment, samples); err != nil {
			return err
		}
		r.Log.Info("enrolled", "USER", r.owner.Name, "ENROLMENT", kept.ID(), "CALLER_UID", r.caller.UID)
		if password == nil {
			return nil
		}
		if err := r.refreshPassword(ctx, password); err != nil {
			r.note("the keyring will not open with it: " + err.Error())
		}
		return nil
	})
	return kept, err
}

// keep protects the samples and stores the record, in the place of those that it supersedes.
func (r *request) keep(ctx context.Context, req api.EnrolRequest, e *pipeline.Enrolment, samples pipeline.Samples) (record.Meta, error) {
	var none record.Meta
	entries, err := r.unseal(ctx, func(m record.Meta) bool { return m.Trait == req.Trait })
	if err != nil && !errors.Is(err, tpm.ErrEmpty) {
		return none, err
	}
	defer entries.Wipe()
	sensor := e.Sensor.Info()
	var same []*record.Open
	for _, old := range entries {
		if old.Open != nil && pipeline.Pinned(old.Meta, sensor) && e.Recognises(old.Open, samples, len(entries)) {
			same = append(same, old.Open)
		}
	}

	var rec *record.Open
	switch {
	case !req.Add:
		rec, err = e.Protect(samples)
	case len(same) > 0:
		rec, err = e.Extend(same[0], samples, len(entries))
		same = same[:1]
	default:
		err = api.NoSample.Errorf("the samples match no enrolment, so nothing was added: enrol them on their own")
	}
	if err != nil {
		return none, pipeline.AsRefusal(err)
	}
	defer rec.Wipe()
	rec.User, rec.UID, rec.Name, rec.Created = r.owner.Name, r.owner.UID, req.Name, time.Now().Unix()
	rec.SensorKind, rec.SensorID, rec.Infrared = string(sensor.Kind), sensor.ID, sensor.Infrared
	replaced, err := place(rec, entries, same)
	if err == nil {
		err = r.withdrawFromDisks(ctx, replaced, func() error { return r.store.Put(ctx, rec, replaced...) })
	}
	if err != nil {
		return none, err
	}
	if len(replaced) > 0 && !req.Add {
		r.note("this replaces the earlier " + strings.Join(replaced, " and "))
	}
	if len(ways(r.config, config.Login, sensor, []string{req.Trait})) == 0 {
		r.note("under the policy, a " + req.Trait + " on this sensor unlocks nothing by itself")
	}
	return rec.Meta, nil
}

func (r *request) note(text string) { r.caller.Progress(api.Progress{Code: api.Note, Text: text}) }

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

func (r *request) chooseSensor(req api.EnrolRequest) (sensors.Sensor, error) {
	kinds, err := pipeline.SensorKinds(req.Trait)
	if err != nil {
		return nil, api.Invalid.Errorf("%v", err)
	}
	present, err := r.sensors()
	if err != nil {
		return nil, err
	}
	for _, s := range present {
		info := s.Info()
		if slices.Contains(kinds, info.Kind) && (req.Sensor == "" || req.Sensor == info.ID || req.Sensor == string(info.Kind)) {
			return s, nil
		}
	}
	if req.Sensor != "" {
		return nil, api.Invalid.Errorf("no sensor %.64q can show a %s: keyprint doctor lists the sensors", req.Sensor, req.Trait)
	}
	return nil, fmt.Errorf("no sensor here can show a %s: run keyprint doctor", req.Trait)
}

// cleanName keeps a name safe as part of a file's name.
func cleanName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_ ", r)
	}
	if len([]rune(name)) > maxName || strings.ContainsFunc(name, odd) {
		return "", api.Invalid.Errorf("a name has up to %d letters, digits, spaces, hyphens and underscores", maxName)
	}
	return name, nil
}
