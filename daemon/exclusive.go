package daemon

import (
	"context"

	"keyprint/internal/api"
	"keyprint/internal/secret"
	"keyprint/sensors"
)

// An exclusive is a sensor that serves one request at a time, and each party in turn.
type exclusive struct {
	sensors.Sensor
	use   *claims[string]
	party party
}

// A turn is one request's hold on a sensor. Its context ends when another party's begins.
type turn struct {
	ctx     context.Context
	release func()
}

// claim takes a turn. A humble one ends as soon as anyone else asks.
func (e exclusive) claim(ctx context.Context, humble bool) (turn, error) {
	busy := api.Busy.Errorf("%s is serving another request", e.Info().ID)
	lasts, end := context.WithCancelCause(context.Background())
	m := mannersOf(ctx)
	m.party, m.yield = e.party, func() { end(busy) }
	if humble {
		m.giveWay, m.patient = m.yield, true
	}
	release, ok := e.use.claim(m.with(ctx), e.Info().ID, sensorWait)
	if !ok {
		return turn{}, busy
	}
	return turn{lasts, release}, nil
}

// during runs f, and interrupts it if the turn ends.
func during[T any](ctx context.Context, t turn, f func(context.Context) (T, error)) (result T, err error) {
	if t.ctx.Err() != nil {
		return result, context.Cause(t.ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	if result, err = f(ctx); err != nil && t.ctx.Err() != nil {
		err = context.Cause(t.ctx)
	}
	return result, err
}

func (e exclusive) Open(ctx context.Context) (sensors.Stream, error) {
	t, err := e.claim(ctx, false)
	if err != nil {
		return nil, err
	}
	stream, err := e.Sensor.Open(ctx)
	if err != nil {
		t.release()
		return nil, err
	}
	if chip, ok := stream.(sensors.Chip); ok {
		return claimedChip{claimed{stream, t}, chip}, nil
	}
	return claimed{stream, t}, nil
}

func (e exclusive) Probe(ctx context.Context) error {
	t, err := e.claim(ctx, true)
	if err != nil {
		return err
	}
	defer t.release()
	_, err = during(ctx, t, func(ctx context.Context) (any, error) { return nil, e.Sensor.Probe(ctx) })
	return err
}

type claimed struct {
	stream sensors.Stream
	turn   turn
}

func (c claimed) Next(ctx context.Context) (sensors.Frame, error) {
	return during(ctx, c.turn, c.stream.Next)
}

func (c claimed) Close() error {
	defer c.turn.release()
	return c.stream.Close()
}

type claimedChip struct {
	claimed
	chip sensors.Chip
}

func (c claimedChip) Enrol(ctx context.Context, touched func(int, *sensors.Retry) error) (*secret.Bytes, error) {
	return during(ctx, c.turn, func(ctx context.Context) (*secret.Bytes, error) { return c.chip.Enrol(ctx, touched) })
}

func (c claimedChip) Identify(ctx context.Context, prints [][]byte) (int, error) {
	return during(ctx, c.turn, func(ctx context.Context) (int, error) { return c.chip.Identify(ctx, prints) })
}

func (c claimedChip) Delete(ctx context.Context, stored []byte) error {
	return c.chip.Delete(ctx, stored)
}
