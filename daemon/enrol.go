package daemon

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"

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
	req.Name = name
	if req.Trait, err = pipeline.Canonical(req.Trait); err != nil {
		return none, api.Invalid.Errorf("%v", err)
	}
	sensor, err := r.chooseSensors(ctx, req)
	if err != nil {
		return none, err
	}
	take, err := r.taker(req, sensor)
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

	collecting, cancel := context.WithTimeout(ctx, enrolTimeout)
	defer cancel()
	var kept record.Meta
	err = take(collecting, func(put func(context.Context, store.Entries) (record.Meta, error)) error {
		return r.change(ctx, func(ctx context.Context) error {
			entries, err := r.unseal(ctx, func(m record.Meta) bool { return m.Trait == req.Trait })
			if err != nil && !errors.Is(err, tpm.ErrEmpty) {
				return err
			}
			defer entries.Wipe()
			if kept, err = put(ctx, entries); err != nil {
				return err
			}
			r.Log.Info("enrolled", "USER", r.owner.Name, "ENROLMENT", kept.ID(), "CALLER_UID", r.caller.UID)
			if err := r.refreshPassword(ctx, password); err != nil {
				r.note("the keyring will not open with it: " + err.Error())
			}
			return nil
		})
	})
	return kept, err
}

// A keeper runs put with the user's records to itself, those of the trait unsealed.
type keeper func(put func(context.Context, store.Entries) (record.Meta, error)) error

// taker returns what takes the enrolment from that sensor, or why it cannot.
func (r *request) taker(req api.EnrolRequest, sensor sensors.Sensor) (func(context.Context, keeper) error, error) {
	if sensor.Info().OnChip {
		if req.Add || req.Scheme != "" && req.Scheme != api.OnChip {
			return nil, api.Invalid.Errorf("%s matches on its chip, which takes no further samples and no scheme", sensor.Info().ID)
		}
		return func(ctx context.Context, keep keeper) error { return r.enrolOnChip(ctx, req, sensor, keep) }, nil
	}
	trait, err := r.Library.Trait(req.Trait, cmp.Or(req.Scheme, pipeline.DefaultScheme), sensor.Info())
	e := &pipeline.Enrolment{Trait: trait, Sensor: sensor, Progress: r.caller.Progress}
	if req.Preview {
		e.Preview = r.caller.Preview
	}
	return func(ctx context.Context, keep keeper) error {
		samples, err := e.Collect(ctx)
		if err != nil {
			return err
		}
		defer samples.Wipe()
		return keep(func(ctx context.Context, entries store.Entries) (record.Meta, error) {
			return r.protect(ctx, req, e, samples, entries)
		})
	}, err
}

func (r *request) note(text string) { r.caller.Progress(api.Progress{Code: api.Note, Text: text}) }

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
