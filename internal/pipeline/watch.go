package pipeline

import (
	"context"
	"errors"
	"io"
	"time"

	"keyprint/internal/api"
	"keyprint/models"
	"keyprint/sensors"
)

// hintPace lets the user read a hint, and a camera set its exposure before the first.
const hintPace = 700 * time.Millisecond

// errEnough ends a watch that has what it came for.
var errEnough = errors.New("enough frames")

// A pause holds a live sensor's frames off. Frames from files are never held off.
type pause struct{ until time.Time }

func (p *pause) start(frame sensors.Frame, d time.Duration) { p.until = frame.Time.Add(d) }

func (p *pause) holds(frame sensors.Frame) bool {
	return !frame.Time.IsZero() && frame.Time.Before(p.until)
}

// A watcher runs one sensor and tells the user what to change.
type watcher struct {
	progress func(api.Progress)
	// hint is why the latest frame was of no use, and shown what the user last read.
	hint  *models.Hint
	shown string
	quiet pause
	// poor counts the touches since the last good one.
	poor int
}

// open starts the sensor. Only then is it known whether a reader is touched or swiped.
func (w *watcher) open(ctx context.Context, sensor sensors.Sensor, prompt func() string) (sensors.Stream, error) {
	stream, err := sensor.Open(ctx)
	if err == nil {
		w.say(sensors.Frame{Time: time.Now()}, api.Progress{Code: api.Started, Text: prompt()})
	}
	return stream, err
}

// frames returns a step for repeat that passes the next frame to see.
func frames(ctx context.Context, stream sensors.Stream, see func(sensors.Frame) error) func() (sensors.Frame, error) {
	return func() (sensors.Frame, error) {
		frame, err := stream.Next(ctx)
		if err == nil {
			err = see(frame)
		}
		return frame, err
	}
}

// repeat takes steps until the frames run out, ctx ends or one fails with
// something other than a hint. Only a fault is an error.
func (w *watcher) repeat(ctx context.Context, sensor sensors.Sensor, step func() (sensors.Frame, error)) error {
	for ctx.Err() == nil {
		frame, err := step()
		switch hint := asHint(err); {
		case err == nil:
			w.hint, w.poor = nil, 0
		case hint != nil && touched(sensor):
			err = w.poorTouch(hint)
		case hint != nil:
			w.advise(frame, hint)
			continue
		}
		if err != nil {
			return fault(ctx, err)
		}
	}
	return nil
}

// fault returns nil for an error that only says that a watch is over.
func fault(ctx context.Context, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, errEnough) || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func (w *watcher) advise(frame sensors.Frame, hint *models.Hint) {
	if w.hint = hint; hint.Text != w.shown && !w.quiet.holds(frame) {
		w.say(frame, api.Progress{Code: hint.Code, Text: hint.Text})
	}
}

func (w *watcher) say(frame sensors.Frame, p api.Progress) {
	w.shown = p.Text
	w.quiet.start(frame, hintPace)
	w.progress(p)
}

// noSample explains a watch that ended with too little.
func (w *watcher) noSample(what string) error {
	if w.hint != nil {
		return api.NoSample.Errorf("%s: %s", what, w.hint.Text)
	}
	return api.NoSample.Errorf("%s", what)
}
