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

	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/models"
	"keyprint/sensors"
	"keyprint/tpm"
)

const maxName = 32

// Enrol stores a new enrolment. It replaces one of the same name, and any on
// the same sensor that the new samples match: two records of one trait of one
// person tell far more than one.
func (d *Daemon) Enrol(ctx context.Context, c Caller, req api.EnrolRequest, password *secret.Bytes) (api.Enrolment, error) {
	defer d.trim.hold()()
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return api.Enrolment{}, err
	}
	meta, err := r.enrol(ctx, req, password)
	if err != nil {
		return api.Enrolment{}, err
	}
	d.Log.Info("enrolled", "USER", r.owner.Name, "ENROLMENT", meta.ID(), "CALLER_UID", c.UID)
	return describe(store.Entry{ID: meta.ID(), Meta: meta}), nil
}

func (r *request) enrol(ctx context.Context, req api.EnrolRequest, password *secret.Bytes) (record.Meta, error) {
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
	trait, err := r.Library.Trait(req.Trait, cmp.Or(req.Scheme, pipeline.DefaultScheme))
	if err != nil {
		return none, err
	}
	if err := r.requirePassword(ctx, password); err != nil {
		return none, err
	}
	release, ok := r.enrolling.claim(ctx, r.owner.UID, sensorWait)
	if !ok {
		return none, api.Busy.Errorf("%s is enrolling already", r.owner.Name)
	}
	defer release()
	// A TPM that is of no use should say so before the user goes to any trouble.
	if err := r.probeStore(ctx); err != nil {
		return none, err
	}

	collecting, cancel := context.WithTimeout(ctx, enrolTimeout)
	defer cancel()
	samples, err := trait.Collect(collecting, sensor, r.caller.Progress)
	if err != nil {
		return none, err
	}
	defer samples.Wipe()
	rec, err := trait.Protect(samples)
	if hint, ok := errors.AsType[*models.Hint](err); ok {
		return none, api.NoSample.Errorf("%s", hint.Text)
	}
	if err != nil {
		return none, err
	}
	defer rec.Wipe()
	rec.User, rec.UID, rec.Name, rec.Created = r.owner.Name, r.owner.UID, name, time.Now().Unix()
	rec.SensorKind, rec.SensorID = string(sensor.Info().Kind), sensor.Info().ID
	if err := r.keep(ctx, rec, samples, sensor.Info()); err != nil {
		return none, err
	}
	return rec.Meta, nil
}

// keep names the record if the user did not, and stores it.
func (r *request) keep(ctx context.Context, rec *record.Open, samples pipeline.Samples, sensor sensors.Info) error {
	entries, err := r.unseal(ctx, func(m record.Meta) bool { return m.Trait == rec.Trait })
	if err != nil && !errors.Is(err, tpm.ErrEmpty) {
		return err
	}
	defer entries.Wipe()
	var taken, replaced []string
	for _, e := range entries {
		switch {
		case errors.Is(e.Err, store.ErrRevoked), errors.Is(e.Err, store.ErrForeign):
			// Its name is free, since it will never open for this user.
		case e.Open != nil && pipeline.Pinned(e.Meta, sensor) && r.sameSource(e.Open, samples, len(entries)):
			rec.Name = cmp.Or(rec.Name, e.Meta.Name)
			replaced = append(replaced, e.ID)
		case e.ID == rec.ID():
			replaced = append(replaced, e.ID)
		default:
			taken = append(taken, e.ID)
		}
	}
	if len(taken) >= MaxEnrolments {
		return api.Invalid.Errorf("%s has %d enrolments, which is the limit: remove one", r.owner.Name, MaxEnrolments)
	}
	for n := 1; rec.Name == "" || slices.Contains(taken, rec.ID()); n++ {
		rec.Name = strconv.Itoa(n)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// From here on, stopping halfway would help nobody.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), changeTimeout)
	defer cancel()
	if err := r.store.Put(ctx, rec, replaced...); err != nil {
		return err
	}
	for _, id := range replaced {
		r.caller.Progress(api.Progress{Code: api.Replaced, Text: "this replaces the earlier " + id})
	}
	return nil
}

func (r *request) sameSource(old *record.Open, samples pipeline.Samples, enrolments int) bool {
	m, err := r.Library.Matcher(old, enrolments*len(samples))
	if err != nil {
		return false
	}
	defer m.Wipe()
	return slices.ContainsFunc(samples, func(s *models.Sample) bool {
		key := m.Match(s)
		defer key.Wipe()
		return key != nil
	})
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
