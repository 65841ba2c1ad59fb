package fprint

import (
	"context"
	"errors"

	"keyprint/internal/secret"
	"keyprint/sensors"
)

// A chip is a session on a reader that gives verdicts and no images. It has no
// way to list or clear the reader's storage, which other systems share.
type chip struct{ *session }

func (chip) Next(context.Context) (sensors.Frame, error) {
	return sensors.Frame{}, errors.New("this reader matches on its chip, and gives no images")
}

func (c chip) Enrol(ctx context.Context, touched func(passed int, poor *sensors.Retry) error) (*secret.Bytes, error) {
	err := c.order(ctx, orderEnrol)
	for passed := 0; err == nil; {
		var event packet
		if event, err = c.await(ctx); err != nil {
			break
		}
		switch {
		case event.Kind == eventStage:
			passed = int(event.Value)
			err = touched(passed, nil)
		case event.Kind == eventRetry:
			err = touched(passed, event.retry())
		case len(event.data) > 0:
			return secret.Take(event.data), nil
		default:
			err = errors.New("the reader gave up on the enrolment: try again")
		}
	}
	return nil, err
}

func (c chip) Identify(ctx context.Context, prints [][]byte) (int, error) {
	event, err := c.touch(ctx, orderIdentify, eventVerdict, prints...)
	// Some drivers answer so for a finger that they do not know.
	if errors.Is(err, errLost) {
		return -1, nil
	}
	if err != nil || int(event.Value) > len(prints) {
		return -1, err
	}
	return int(event.Value) - 1, nil
}

func (c chip) Delete(ctx context.Context, stored []byte) error {
	if err := c.perform(ctx, orderDelete, stored); !errors.Is(err, errLost) {
		return err
	}
	return nil
}
