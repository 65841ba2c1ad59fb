package daemon

import (
	"context"
	"fmt"
	"time"

	"keyprint/sensors"
)

// stallPatience is how long a sensor may take to notice that it is no longer
// wanted. It is less than a client allows an attempt to overrun.
const stallPatience = time.Second

// A watched sensor cannot hold a request up, nor keep its records unsealed,
// when a driver hangs in a system call. It wraps a claim, so that the device
// stays taken until the call returns, and stuck calls do not pile up.
type watched struct{ sensors.Sensor }

// await runs call, and gives up stallPatience after ctx ends. If it did, late
// runs once call has returned.
func (w watched) await(ctx context.Context, call, late func()) error {
	returned, gaveUp := make(chan struct{}), make(chan struct{})
	go func() {
		call()
		select {
		case returned <- struct{}{}:
		case <-gaveUp:
			late()
		}
	}()
	select {
	case <-returned:
		return nil
	case <-ctx.Done():
	}
	select {
	case <-returned:
		return nil
	case <-time.After(stallPatience):
		close(gaveUp)
		return fmt.Errorf("%s has stopped answering: unplug it, or restart the computer", w.Info().ID)
	}
}

func (w watched) Probe(ctx context.Context) error {
	var err error
	if stalled := w.await(ctx, func() { err = w.Sensor.Probe(ctx) }, func() {}); stalled != nil {
		return stalled
	}
	return err
}

func (w watched) Open(ctx context.Context) (sensors.Stream, error) {
	var stream sensors.Stream
	var err error
	stalled := w.await(ctx, func() { stream, err = w.Sensor.Open(ctx) }, func() {
		if err == nil {
			_ = stream.Close() // nobody is left to tell
		}
	})
	if stalled != nil {
		return nil, stalled
	}
	// A chip's driver runs in a process of its own, which its host kills.
	if _, chip := stream.(sensors.Chip); chip || err != nil {
		return stream, err
	}
	return &watchedStream{sensor: w, stream: stream}, nil
}

type watchedStream struct {
	sensor watched
	stream sensors.Stream
	// stalled, once set, means that the stuck call closes the stream.
	stalled error
}

func (s *watchedStream) Next(ctx context.Context) (sensors.Frame, error) {
	var frame sensors.Frame
	var err error
	if s.stalled == nil {
		s.stalled = s.sensor.await(ctx, func() { frame, err = s.stream.Next(ctx) }, func() { _ = s.stream.Close() })
	}
	if s.stalled != nil {
		return sensors.Frame{}, s.stalled
	}
	return frame, err
}

func (s *watchedStream) Close() error {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	var err error
	if s.stalled == nil {
		s.stalled = s.sensor.await(now, func() { err = s.stream.Close() }, func() {})
	}
	if s.stalled != nil {
		return s.stalled
	}
	return err
}
