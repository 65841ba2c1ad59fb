package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/store"
	"keyprint/sensors"
	"keyprint/tpm"
)

// Check tries everything that a user's attempt depends on.
func (d *Daemon) Check(ctx context.Context, c Caller, user string) ([]api.Check, error) {
	defer d.trim.hold()()
	owner, err := d.account(c, user)
	if err != nil {
		return nil, err
	}
	r, err := d.begin(c, owner)
	checks := []api.Check{api.NewCheck("configuration", d.ConfigFile, err)}
	if r == nil {
		return checks, nil
	}

	detail := "the TPM answers"
	if r.config.KeyStore == config.KeyFile {
		detail = "a key file, which anyone who can read the disk can use"
	}
	checks = append(checks, api.NewCheck("key store", detail, r.probeStore(ctx)))
	present, err := r.sensors()
	if err == nil && len(present) == 0 {
		err = errors.New("none was found: plug one in")
	}
	if err != nil {
		checks = append(checks, api.NewCheck("sensors", "", err))
	}
	checks = append(checks, r.checkSensors(ctx, present)...)
	for _, name := range pipeline.TraitNames() {
		trait, err := d.Library.Trait(name, pipeline.DefaultScheme)
		if detail = ""; err == nil {
			detail = trait.Model.Card().Version
		}
		checks = append(checks, api.NewCheck("model "+name, detail, err))
	}
	checks = append(checks, r.checkRecords(ctx, present)...)
	n, err := d.failures.Failures(owner.UID)
	return append(checks, api.NewCheck("failures", fmt.Sprintf("%d since the last match", n), err)), nil
}

// probeStore passes a vault that works but holds no keys yet.
func (r *request) probeStore(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tpmTimeout)
	defer cancel()
	if err := r.store.Probe(ctx); !errors.Is(err, tpm.ErrEmpty) {
		return err
	}
	return nil
}

func (r *request) checkSensors(ctx context.Context, present []sensors.Sensor) []api.Check {
	err := r.requireLocal(ctx, api.Request{})
	checks := []api.Check{api.NewCheck("session", "local", err)}
	if err != nil {
		return checks
	}
	for _, s := range present {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		checks = append(checks, api.NewCheck("sensor "+s.Info().ID, string(s.Info().Kind), s.Probe(ctx)))
		cancel()
	}
	return checks
}

func (r *request) checkRecords(ctx context.Context, present []sensors.Sensor) []api.Check {
	entries, err := r.store.List(r.owner)
	if err == nil && len(entries) > 0 {
		entries, err = r.unseal(ctx, func(record.Meta) bool { return true })
		defer entries.Wipe()
	}
	if len(entries) == 0 {
		return []api.Check{api.NewCheck("enrolments", "none yet: run keyprint enroll", err)}
	}
	var checks []api.Check
	for _, e := range entries {
		checks = append(checks, api.NewCheck("enrolment "+e.ID, "opens", r.checkRecord(e, present)))
	}
	return checks
}

func (r *request) checkRecord(e store.Entry, present []sensors.Sensor) error {
	if e.Err != nil {
		return unusable(e)
	}
	m, err := r.Library.Matcher(e.Open, 1)
	if err != nil {
		return err
	}
	m.Wipe()
	if !slices.ContainsFunc(present, func(s sensors.Sensor) bool { return pipeline.Pinned(e.Meta, s.Info()) }) {
		return missingSensor(e.Meta)
	}
	return nil
}
