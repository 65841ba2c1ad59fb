package fprint

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"keyprint/sensors"
)

const idPrefix = "fprint:"

// Owns reports whether a sensor's ID is that of one of libfprint's readers.
func Owns(id string) bool { return strings.HasPrefix(id, idPrefix) }

type reader struct {
	host         *Host
	info         atomic.Pointer[sensors.Info]
	allowVirtual bool
}

func (h *Host) reader(info sensors.Info, allowVirtual bool) *reader {
	r := &reader{host: h, allowVirtual: allowVirtual}
	r.info.Store(&info)
	return r
}

func (r *reader) Info() sensors.Info { return *r.info.Load() }

func (r *reader) refusal() error {
	if id := r.Info().ID; strings.HasPrefix(id, idPrefix+"virtual_") && !r.allowVirtual {
		return fmt.Errorf("%s is a virtual reader, which any program could show a print to: set sensors.allow_virtual to use it", id)
	}
	return nil
}

// Probe cannot try a touch, which only a finger starts.
func (r *reader) Probe(ctx context.Context) error {
	stream, err := r.Open(ctx)
	if err != nil {
		return err
	}
	return stream.Close()
}

func (r *reader) Open(ctx context.Context) (sensors.Stream, error) {
	if err := r.refusal(); err != nil {
		return nil, err
	}
	s, err := r.claim(ctx)
	if err == nil && s.process.life.Err() != nil {
		// The request before this one left the driver in no state to go on.
		_ = s.Close() // it never fails
		s, err = r.claim(ctx)
	}
	if err != nil {
		return nil, err
	}
	r.info.Store(&s.device.info)
	if err := s.perform(ctx, orderOpen); err != nil {
		_ = s.Close() // it never fails
		return nil, err
	}
	if s.device.info.OnChip {
		return chip{s}, nil
	}
	return s, nil
}

// claim waits until the request before this one has closed the reader.
func (r *reader) claim(ctx context.Context) (*session, error) {
	p, err := r.host.acquire(ctx)
	if err != nil {
		return nil, err
	}
	d := p.find(r.Info().ID)
	if d == nil {
		r.host.release(p)
		return nil, cmp.Or(p.ignored, fmt.Errorf("%w: plug the reader %s in, or enrol again", sensors.ErrGone, r.Info().ID))
	}
	select {
	case d.turn <- struct{}{}:
		return &session{host: r.host, process: p, device: d}, nil
	case <-ctx.Done():
		r.host.release(p)
		return nil, fmt.Errorf("the fingerprint reader is still in use: %w", ctx.Err())
	}
}
