package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/sensors"
)

// chipModel is the version of a record whose helper data is libfprint's stored print.
const chipModel = "libfprint-2"

// forgetTimeout lets a print be taken back after its request has ended.
const forgetTimeout = 5 * time.Second

// OnChip reports whether an enrolment's finger lies on its reader.
func OnChip(meta record.Meta) bool { return meta.Scheme == api.OnChip }

// askChip returns a step for repeat that decides on the chip's next verdict.
// The attempt is charged before the verdict is used or shown.
func (r *run) askChip(ctx context.Context, plan Plan, chip sensors.Chip) func() (sensors.Frame, error) {
	ask := func() error {
		if <-r.unsealed; r.unsealErr != nil {
			return r.unsealErr
		}
		var pinned []*record.Open
		var prints [][]byte
		for _, rec := range r.records {
			if plan.Tries(rec.Meta) && OnChip(rec.Meta) {
				pinned, prints = append(pinned, rec), append(prints, rec.Helper.Expose())
			}
		}
		if pinned == nil {
			return errNoneOpens(plan.Sensor.Info())
		}
		which, err := chip.Identify(ctx, prints)
		if err != nil {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if which >= 0 && r.matches.prove(pinned[which].Meta) {
			return errAnother
		}
		return r.decide(ctx, plan, func() {
			if which >= 0 {
				r.add(Match{Meta: pinned[which].Meta, Key: pinned[which].Key(nil)})
			}
		})
	}
	return func() (sensors.Frame, error) { return sensors.Frame{}, ask() }
}

// EnrolOnChip stores a finger on a reader that matches on its chip, and returns
// a gated record that has passed a test match. The caller adds the owner and the
// sensor, wipes the record, and calls ForgetOnChip if it does not keep it.
func EnrolOnChip(ctx context.Context, sensor sensors.Sensor, progress func(api.Progress)) (*record.Open, error) {
	w := watcher{progress: progress}
	stream, err := w.open(ctx, sensor, func() string { return touchPrompt(sensor.Info()) })
	if err != nil {
		return nil, err
	}
	stored, err := w.storeOnChip(ctx, sensor.Info(), stream.(sensors.Chip))
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	rec := &record.Open{
		Trait: Finger, Model: chipModel, Scheme: api.OnChip, Samples: sensor.Info().Stages, Gated: true,
		Secret: secret.Random(record.KeySize),
		Helper: stored,
	}
	key := rec.Key(nil)
	defer key.Wipe()
	rec.PublicKey = key.Public()

	if err = errors.Join(w.testOnChip(ctx, sensor, stream.(sensors.Chip), rec), stream.Close()); err != nil {
		defer rec.Wipe()
		return nil, errors.Join(err, ForgetOnChip(ctx, sensor, rec))
	}
	return rec, nil
}

func (w *watcher) storeOnChip(ctx context.Context, reader sensors.Info, chip sensors.Chip) (*secret.Bytes, error) {
	stored, err := chip.Enrol(ctx, func(passed int, poor *sensors.Retry) error {
		if poor != nil {
			return w.poorTouch(asHint(poor))
		}
		w.hint, w.poor = nil, 0
		text := touchPrompt(reader) + " again"
		if passed >= reader.Stages {
			text = onceMore
		}
		w.progress(api.Progress{Code: api.Sampled, Text: text, Done: uint32(passed), Total: uint32(max(reader.Stages, passed))})
		return nil
	})
	if err != nil && fault(ctx, err) == nil {
		err = w.noSample(fmt.Sprintf("an enrolment on this reader needs %d good touches", reader.Stages))
	}
	return stored, err
}

func (w *watcher) testOnChip(ctx context.Context, sensor sensors.Sensor, chip sensors.Chip, rec *record.Open) error {
	passed, tests := false, 0
	err := w.repeat(ctx, sensor, func() (none sensors.Frame, _ error) {
		which, err := chip.Identify(ctx, [][]byte{rec.Helper.Expose()})
		if err != nil {
			return none, err
		}
		tests++
		if passed = which == 0; passed || tests == MaxDecisions {
			return none, errEnough
		}
		w.progress(mismatch(sensor.Info()))
		return none, nil
	})
	if err == nil && !passed {
		return w.noSample("the test did not match the enrolled finger, so nothing was stored")
	}
	return err
}

// ForgetOnChip takes the records' prints off their reader, even if ctx has ended.
func ForgetOnChip(ctx context.Context, sensor sensors.Sensor, records ...*record.Open) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), forgetTimeout)
	defer cancel()
	stream, err := sensor.Open(ctx)
	if err == nil {
		defer stream.Close()
		if chip, ok := stream.(sensors.Chip); ok {
			for _, rec := range records {
				err = errors.Join(err, chip.Delete(ctx, rec.Helper.Expose()))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("a print stays on the reader, where it opens nothing: %w", err)
	}
	return nil
}
