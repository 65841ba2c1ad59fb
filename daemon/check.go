package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/store"
	"keyprint/models/manifest"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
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
	present, err := r.plugged(ctx, true)
	if errors.Is(err, fprint.ErrNoLibrary) {
		// That is no fault until an enrolment misses its reader.
		checks, err = append(checks, api.NewCheck("readers", err.Error(), nil)), nil
	}
	if err == nil && len(present) == 0 {
		err = errors.New("none was found: plug one in")
	}
	if err != nil {
		checks = append(checks, api.NewCheck("sensors", "", err))
	}
	checks = append(checks, r.checkSpelling(present)...)
	checks = append(checks, r.checkSensors(ctx, present)...)
	checks = append(checks, r.checkModels(present)...)
	checks = append(checks, r.checkRecords(ctx, present)...)
	n, err := d.failures.Failures(owner.UID)
	return append(checks, api.NewCheck("failures", fmt.Sprintf("%d since the last match", n), err)), nil
}

// probeStore passes a vault that works but holds no keys yet.
func (r *request) probeStore(ctx context.Context) error {
	leave, err := r.queue(ctx, &r.reading, tpmTimeout)
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, tpmTimeout)
	defer cancel()
	if err := r.store.Probe(ctx); !errors.Is(err, tpm.ErrEmpty) {
		return err
	}
	return nil
}

// checkSpelling finds cameras that the configuration names in the wrong letter case, and so leaves as webcams.
func (r *request) checkSpelling(present []sensors.Sensor) (checks []api.Check) {
	for _, typed := range slices.Concat(r.config.Sensors.Palm, r.config.Sensors.Vein, r.config.Sensors.Iris) {
		for _, s := range present {
			if info := s.Info(); info.Kind == sensors.Camera && info.ID != strings.TrimSpace(typed) && strings.EqualFold(info.ID, strings.TrimSpace(typed)) {
				checks = append(checks, api.NewCheck("sensors", "", fmt.Errorf("letter case counts in a camera's ID: write %q for %q", info.ID, typed)))
			}
		}
	}
	return checks
}

func (r *request) checkSensors(ctx context.Context, present []sensors.Sensor) []api.Check {
	err := r.requireLocal(ctx, api.Request{})
	checks := []api.Check{api.NewCheck("session", "local", err)}
	if err != nil {
		return checks
	}
	for _, s := range present {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		checks = append(checks, api.NewCheck("sensor "+s.Info().ID, describeSensor(s.Info()), s.Probe(ctx)))
		cancel()
	}
	return checks
}

func describeSensor(info sensors.Info) string {
	text := strings.TrimSpace(string(info.Kind) + " " + info.Name)
	if info.OnChip {
		text += ", which matches on its chip: its enrolments are gated"
	}
	return text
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
	sensor := sensors.Find(pinnedSensor(e.Meta), present)
	if sensor == nil {
		return missingSensor(e.Meta)
	}
	if pipeline.OnChip(e.Meta) {
		return nil // only a touch can try the rest
	}
	m, err := r.Library.Matcher(e.Open, sensor.Info(), 1)
	if err == nil {
		m.Wipe()
	}
	return err
}

// checkModels loads every model that a sensor has a use for. One that has not
// been fetched is no fault until an enrolment needs it.
func (r *request) checkModels(present []sensors.Sensor) (checks []api.Check) {
	for _, name := range pipeline.TraitNames() {
		kinds, _ := pipeline.SensorKinds(name) // the name is one of its own
		for _, s := range present {
			if !slices.Contains(kinds, s.Info().Kind) || s.Info().OnChip {
				continue
			}
			check := api.Check{Name: "model " + name, OK: true}
			if trait, err := r.Library.Trait(name, pipeline.DefaultScheme, s.Info()); err != nil {
				check.OK, check.Detail = errors.Is(err, manifest.ErrMissing), err.Error()
			} else {
				check.Detail = trait.Model.Card().Version
			}
			if !slices.Contains(checks, check) {
				checks = append(checks, check)
			}
		}
	}
	return checks
}
