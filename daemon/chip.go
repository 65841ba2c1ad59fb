package daemon

import (
	"context"
	"errors"
	"slices"

	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/store"
	"keyprint/sensors"
)

// enrolOnChip leaves no print on the reader unless a record names it.
func (r *request) enrolOnChip(ctx context.Context, req api.EnrolRequest, sensor sensors.Sensor, keep keeper) error {
	rec, err := pipeline.EnrolOnChip(ctx, sensor, r.caller.Progress)
	if err != nil {
		return err
	}
	defer rec.Wipe()
	err = keep(func(ctx context.Context, entries store.Entries) (record.Meta, error) {
		// A chip that does not look for duplicates may give an old print back.
		var same []*record.Open
		others := 0
		for _, old := range entries.Opened() {
			switch {
			case !pipeline.Pinned(old.Meta, sensor.Info()):
			case slices.Equal(old.Helper.Expose(), rec.Helper.Expose()):
				same = append(same, old)
			case old.Name != req.Name:
				others++
			}
		}
		err := r.put(ctx, req, sensor.Info(), rec, entries, same)
		if err == nil && others > 0 && sensor.Info().OnePrint {
			r.note("this reader compares a touch with one finger only, so just the first in keyprint list is tried")
		}
		return rec.Meta, err
	})
	if err != nil {
		return errors.Join(err, pipeline.ForgetOnChip(ctx, sensor, rec))
	}
	return nil
}

// forgetOnChips takes the prints of revoked enrolments off their readers. One
// that is not plugged in must not stop a revocation.
func (r *request) forgetOnChips(ctx context.Context, revoked []*record.Open) {
	for _, rec := range revoked {
		if !pipeline.OnChip(rec.Meta) {
			continue
		}
		for _, reader := range r.pinnedReaders([]record.Meta{rec.Meta}) {
			if err := pipeline.ForgetOnChip(ctx, reader, rec); err != nil {
				r.Log.Warn("a print was left on its reader", "USER", r.owner.Name, "ENROLMENT", rec.ID(), "CAUSE", err)
				r.note(err.Error())
			}
		}
	}
}
