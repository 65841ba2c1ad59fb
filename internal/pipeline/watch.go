package pipeline

import (
	"context"
	"errors"
	"io"

	"keyprint/internal/api"
	"keyprint/models"
	"keyprint/sensors"
)

// errEnough ends a watch that has what it came for.
var errEnough = errors.New("enough frames")

// A watcher runs one sensor and tells the user what to change.
type watcher struct {
	progress func(api.Progress)
	// hint is why the latest frame was of no use.
	hint *models.Hint
}

// watch passes frames to see until they run out, ctx ends or see fails with
// something other than a hint. Only a fault is an error.
func (w *watcher) watch(ctx context.Context, sensor sensors.Sensor, prompt string, see func(sensors.Frame) error) error {
	stream, err := sensor.Open(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	w.progress(api.Progress{Code: api.Started, Text: prompt})
	for ctx.Err() == nil {
		frame, err := stream.Next(ctx)
		if err == nil {
			err = see(frame)
		}
		var hint *models.Hint
		switch {
		case err == nil:
			w.hint = nil
		case errors.As(err, &hint):
			w.advise(hint)
		case errors.Is(err, sensors.ErrBadFrame):
			w.advise(&models.Hint{Code: "bad-frame", Text: err.Error()})
		case errors.Is(err, io.EOF), errors.Is(err, errEnough), ctx.Err() != nil && errors.Is(err, ctx.Err()):
			return nil
		default:
			return err
		}
	}
	return nil
}

func (w *watcher) advise(hint *models.Hint) {
	if w.hint == nil || *w.hint != *hint {
		w.progress(api.Progress{Code: hint.Code, Text: hint.Text})
	}
	w.hint = hint
}

// noSample explains a watch that ended with too little.
func (w *watcher) noSample(what string) error {
	if w.hint != nil {
		return api.NoSample.Errorf("%s: %s", what, w.hint.Text)
	}
	return api.NoSample.Errorf("%s", what)
}
