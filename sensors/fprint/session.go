package fprint

import (
	"context"
	"errors"
	"fmt"
	"time"

	"keyprint/sensors"
)

// A session is one claim on a reader.
type session struct {
	host    *Host
	process *process
	device  *device
	// busy means that an order has not ended. A touch is reported while the finger is still there.
	busy  bool
	frame sensors.Frame
	// faulty means that the driver's state is not to be trusted with another request.
	faulty, closed bool
}

// await returns the next event. A fault is an error.
func (s *session) await(ctx context.Context) (packet, error) {
	look := time.NewTicker(sleepPace)
	defer look.Stop()
	for {
		var event packet
		select {
		case event = <-s.device.events:
		case <-look.C:
		case <-s.process.life.Done():
			return event, context.Cause(s.process.life)
		case <-ctx.Done():
			return event, ctx.Err()
		}
		// A touch from before a suspend must not open anything after it.
		if s.host.sleptSince(s.process) {
			clear(event.data)
			s.process.kill(errSlept)
			return packet{}, errSlept
		}
		switch event.Kind {
		case 0:
			continue
		case eventDone:
			s.busy = false
		case eventFault:
			s.busy = false
			return event, s.blame(event)
		}
		return event, nil
	}
}

// blame knows that drivers have many words for a reader that has gone, which
// also shows as a shorter list of device nodes.
func (s *session) blame(fault packet) error {
	err := fault.fault()
	if _, known := faults[fault.Value]; !known && !errors.Is(err, errHeld) && len(s.host.world()) < len(s.process.world) {
		err = errRemoved
	}
	s.faulty = s.faulty || errors.Is(err, errRemoved)
	return err
}

// settle waits for the running order to end.
func (s *session) settle(ctx context.Context) error {
	for s.busy {
		event, err := s.await(ctx)
		if clear(event.data); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) order(ctx context.Context, order uint32, prints ...[]byte) error {
	if err := s.settle(ctx); err != nil && !errors.Is(err, errLost) {
		return err
	}
	s.busy = true
	s.process.send(order, s.device, prints...)
	return nil
}

// perform runs an order that waits for no finger.
func (s *session) perform(ctx context.Context, order uint32, prints ...[]byte) error {
	if err := s.order(ctx, order, prints...); err != nil {
		return err
	}
	stall := time.AfterFunc(answerLimit, func() { s.process.kill(errStalled) })
	defer stall.Stop()
	err := s.settle(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w (%w)", errStalled, err)
	}
	return err
}

// touch runs an order that one touch answers with that kind of event.
func (s *session) touch(ctx context.Context, order, answer uint32, prints ...[]byte) (packet, error) {
	if err := s.order(ctx, order, prints...); err != nil {
		return packet{}, err
	}
	event, err := s.await(ctx)
	if err == nil && event.Kind != answer {
		clear(event.data)
		err = event.retry()
	}
	return event, err
}

func (s *session) Next(ctx context.Context) (sensors.Frame, error) {
	s.frame.Wipe()
	event, err := s.touch(ctx, orderCapture, eventImage)
	if err != nil {
		return sensors.Frame{}, err
	}
	s.frame, err = event.frame()
	return s.frame, err
}

// Close keeps no verdict waiting for the driver, which has closeLimit to let
// go. The next Open waits for that instead.
func (s *session) Close() error {
	if !s.closed {
		s.closed = true
		s.frame.Wipe()
		s.process.send(orderClose, s.device)
		go s.drain()
	}
	return nil
}

func (s *session) drain() {
	stall := time.AfterFunc(closeLimit, func() { s.process.kill(errStalled) })
	for over := false; !over; {
		select {
		case event := <-s.device.events:
			clear(event.data)
			over = event.Kind == eventClosed
		case <-s.process.life.Done():
			over = len(s.device.events) == 0
		}
	}
	if stall.Stop(); s.faulty {
		s.process.kill(errRemoved)
	}
	s.host.release(s.process)
	<-s.device.turn
}
