package v4l2

import (
	"context"
	"errors"
	"time"

	"keyprint/sensors"
)

type camera struct {
	node
	machine *machine
	info    sensors.Info
	mode    mode
	refusal error
}

func (c *camera) Info() sensors.Info { return c.info }

func (c *camera) Open(ctx context.Context) (sensors.Stream, error) {
	if c.refusal != nil {
		return nil, c.refusal
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if c.builtIn && c.machine.lidShut() {
		return nil, c.explain(errLid)
	}
	// An ioctl to a sleeping USB device blocks for seconds and cannot be
	// interrupted. If nobody is waiting when it returns, the stream is closed.
	waiting, leave := context.WithCancel(ctx)
	defer leave()
	s, started := &stream{camera: c}, make(chan error)
	go func() {
		err := s.start()
		if err != nil {
			_ = s.Close() // the first error is the cause
		}
		select {
		case started <- err:
		case <-waiting.Done():
			_ = s.Close() // there is nobody to tell
		}
	}()
	select {
	case err := <-started:
		if err != nil {
			return nil, c.explain(err)
		}
		return s, nil
	case <-time.After(c.machine.patience.start):
		return nil, c.explain(errAsleep)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Probe waits for one good frame. A stream ends by itself if none comes.
func (c *camera) Probe(ctx context.Context) error {
	s, err := c.Open(ctx)
	if err != nil {
		return err
	}
	for err = sensors.ErrBadFrame; errors.Is(err, sensors.ErrBadFrame); {
		_, err = s.Next(ctx)
	}
	return errors.Join(err, s.Close())
}
