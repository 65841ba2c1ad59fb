package disk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
	"keyprint/sensors/v4l2"
	"keyprint/tpm"
)

const (
	// MaxFailures is how many attempts may fail, over any number of boots,
	// before only the passphrase works.
	MaxFailures = 5

	countTimeout = 5 * time.Second
)

// ErrNoSensor means that none of the token's sensors is there, or not yet.
var ErrNoSensor = errors.New("the sensor that was enrolled is not there")

var errLockedOut = api.LockedOut.Errorf("too many failed attempts: type the passphrase")

// An Opened is a token whose records the TPM has released. It no longer needs
// the door to be open. Its owner calls Wipe.
type Opened struct {
	contents
	records []*record.Open
	tally   *tpm.Unsealed
}

// Open unseals the token. Its error may be one of tpm's, such as
// tpm.ErrWrongPIN or tpm.ErrOtherBoot, or api.LockedOut.
func (t *Token) Open(ctx context.Context, chip *tpm.Chip, pin *secret.Bytes) (*Opened, error) {
	unsealed, err := chip.Unseal(ctx, &t.Secret, pin)
	if err != nil {
		return nil, err
	}
	defer unsealed.Key.Wipe()
	if unsealed.Failures >= MaxFailures {
		return nil, errLockedOut
	}
	key, o := record.MasterKey(unsealed.Key.Expose()), &Opened{tally: unsealed}
	plain, err := key.Decrypt(t.Contents, []byte(purpose))
	defer plain.Wipe()
	if err != nil || cbor.Unmarshal(plain.Expose(), &o.contents) != nil {
		return nil, ErrDamaged
	}
	for _, data := range o.Records {
		var rec *record.Open
		sealed, err := record.Parse(data)
		if err == nil {
			rec, err = sealed.Unseal(key)
		}
		if err != nil {
			o.Wipe()
			return nil, err
		}
		o.records = append(o.records, rec)
	}
	return o, nil
}

// Failures returns the count that the TPM holds.
func (o *Opened) Failures() int { return o.tally.Failures }

// Cameras lists the machine's cameras in the roles that they had at enrolment.
func (o *Opened) Cameras() ([]sensors.Sensor, error) {
	options := v4l2.Options{AllowVirtual: o.Rules.AllowVirtual, SetAside: map[string]sensors.Kind{}}
	for _, s := range o.Rules.sensors() {
		if s.Kind != sensors.Camera {
			options.SetAside[s.ID] = s.Kind
		}
	}
	return v4l2.List(options)
}

// Readers returns the token's fingerprint readers, whether or not they are there yet.
func (o *Opened) Readers(host *fprint.Host) []sensors.Sensor {
	var ids []string
	for _, s := range o.Rules.sensors() {
		ids = append(ids, s.ID)
	}
	return host.Pinned(ids, o.Rules.AllowVirtual)
}

// Unlock runs one attempt on those of the present sensors that the token
// knows. It returns the passphrase, which the caller wipes, or nil for no
// match. An error means that nothing was decided, as for pipeline.Attempt.
func (o *Opened) Unlock(ctx context.Context, library *pipeline.Library, present []sensors.Sensor, progress func(api.Progress)) (*secret.Bytes, error) {
	if o.Failures() >= MaxFailures {
		return nil, errLockedOut
	}
	attempt := pipeline.Attempt{
		Library:  library,
		Plans:    o.Rules.Plans(present),
		Need:     o.Rules.Need,
		Progress: progress,
		Unseal:   func(context.Context) ([]*record.Open, error) { return o.records, nil },
		Charge:   func() error { return o.count(ctx, o.Failures()+1) },
	}
	for _, rec := range o.records {
		attempt.Enrolled = append(attempt.Enrolled, rec.Meta)
	}
	if len(attempt.Plans) == 0 {
		return nil, ErrNoSensor
	}
	matches, err := attempt.Run(ctx)
	if matches == nil {
		return nil, err
	}
	defer matches.Wipe()
	for _, box := range o.Boxes {
		if passphrase, err := box.Open(purpose, matches); err == nil {
			_ = o.count(ctx, 0) // a count left too high is safe, and Failures shows it
			return passphrase, nil
		}
	}
	return nil, ErrDamaged
}

func (o *Opened) count(ctx context.Context, failures int) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), countTimeout)
	defer cancel()
	if err := o.tally.SetFailures(ctx, failures); err != nil {
		return fmt.Errorf("cannot count the attempt: %w", err)
	}
	return nil
}

// Plans applies the rules to the sensors that are there. A device serves one
// plan, so traits that were enrolled together come before each by itself.
func (r Rules) Plans(present []sensors.Sensor) (plans []pipeline.Plan) {
	var taken []string
	for _, together := range []bool{true, false} {
		for _, route := range r.Routes {
			members, sensor := route.sensor().Members(), sensors.Find(route.sensor(), present)
			busy := slices.ContainsFunc(members, func(m sensors.Info) bool { return slices.Contains(taken, m.ID) })
			if sensor == nil || busy || together != (len(members) > 1) {
				continue
			}
			for _, m := range members {
				taken = append(taken, m.ID)
			}
			plans = append(plans, pipeline.Plan{Sensor: sensor, Ways: route.Ways})
		}
	}
	return plans
}

// Wipe erases the records.
func (o *Opened) Wipe() {
	for _, rec := range o.records {
		rec.Wipe()
	}
}
