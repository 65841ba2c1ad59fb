package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/store"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
)

// askTimeout ends a dialogue that nobody answers, since biometrics are refused meanwhile.
const askTimeout = 2 * time.Minute

// An Ask has someone else check the password of the user with that uid. It
// returns nil only if the password was typed during the call.
type Ask func(ctx context.Context, uid uint32) error

// A FingerRequest comes through fprintd's interface, which serves only fingers.
type FingerRequest struct {
	// User is a login name. Empty means the caller.
	User string
	// Reader is a sensor's ID.
	Reader string
	// Name picks one enrolment. Empty means any.
	Name string
	// Service is the PAM service behind a caller that is root, if that is known.
	Service string
}

// FingerReaders lists the fingerprint readers, and starts none.
func (d *Daemon) FingerReaders(ctx context.Context) ([]sensors.Info, error) {
	r, err := d.begin(Caller{}, store.Owner{})
	if err != nil {
		return nil, err
	}
	readers, err := r.readers(ctx)
	if len(readers) > 0 || errors.Is(err, fprint.ErrNoLibrary) {
		err = nil
	}
	var list []sensors.Info
	for _, s := range readers {
		list = append(list, s.Info())
	}
	return list, err
}

// Fingers returns the names of a user's enrolments on a reader.
func (d *Daemon) Fingers(c Caller, req FingerRequest) (names []string, err error) {
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return nil, err
	}
	fingers, err := r.fingers(req)
	for _, m := range fingers {
		names = append(names, m.Name)
	}
	return names, err
}

func (r *request) fingers(req FingerRequest) ([]record.Meta, error) {
	entries, err := r.store.List(r.owner)
	return slices.DeleteFunc(entries.Usable(), func(m record.Meta) bool {
		return m.Trait != pipeline.Finger || m.SensorID != req.Reader || req.Name != "" && m.Name != req.Name
	}), err
}

// EnrolFinger is Enrol with the password checked elsewhere. It calls begun
// once that has passed, before the reader starts.
func (d *Daemon) EnrolFinger(ctx context.Context, c Caller, req FingerRequest, ask Ask, begun func()) error {
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return err
	}
	_, err = r.enrol(ctx, api.EnrolRequest{Trait: pipeline.Finger, Sensor: req.Reader, Name: req.Name}, func(ctx context.Context) error {
		err := r.askPassword(ctx, ask)
		if err == nil {
			begun()
		}
		return err
	}, nil)
	return err
}

// RemoveFingers revokes enrolments on a reader, after the password.
func (d *Daemon) RemoveFingers(ctx context.Context, c Caller, req FingerRequest, ask Ask) error {
	defer d.Tidy()
	r, err := d.beginFor(c, req.User)
	if err != nil {
		return err
	}
	fingers, err := r.fingers(req)
	if err != nil {
		return err
	}
	if len(fingers) == 0 {
		return r.noFinger()
	}
	err = r.askPassword(ctx, ask)
	for i := 0; i < len(fingers) && err == nil; i++ {
		_, err = d.Remove(ctx, c, req.User, fingers[i].ID())
	}
	return err
}

func (r *request) noFinger() error {
	return api.NotEnrolled.Errorf("%s has no such finger enrolled on this reader", r.owner.Name)
}

// askPassword lifts no lockout, since the daemon has not seen the password itself.
func (r *request) askPassword(ctx context.Context, ask Ask) error {
	release, err := r.beginPasswordCheck(ctx)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return ask(ctx, r.owner.UID)
}
