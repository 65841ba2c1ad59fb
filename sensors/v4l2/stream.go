package v4l2

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"keyprint/sensors"
	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2/videodev"
)

type stream struct {
	camera  *camera
	queue   queue
	decoder pixels.Decoder
	strobe  strobe
	// asleep is the computer's time asleep when the stream started.
	asleep time.Duration
	// flowing means that the driver has filled a buffer.
	flowing bool
	// uselessSince is when the present run of black or damaged frames began.
	uselessSince time.Time
	ended        error
}

// errPassed marks a frame that is passed over in the ordinary course of things.
var errPassed = errors.New("stale or unlit frame")

func (s *stream) start() (err error) {
	s.asleep = s.camera.machine.asleep()
	if s.queue.dev, err = s.camera.openNode(); err != nil {
		return err
	}
	if err := s.queue.setMode(s.camera.mode); err != nil {
		return err
	}
	if err := s.queue.start(); err != nil {
		return err
	}
	// Asked last, because a shutter's sensor may have power only while streaming.
	if s.shuttered() {
		return errShuttered
	}
	return nil
}

func (s *stream) shuttered() bool {
	privacy := videodev.Control{ID: videodev.CIDPrivacy}
	return videodev.GCtrl.Do(s.queue.dev, &privacy) == nil && privacy.Value != 0
}

func (s *stream) Next(ctx context.Context) (sensors.Frame, error) {
	for first := true; s.ended == nil; first = false {
		frame, err := s.take(ctx, first)
		switch {
		case err == nil:
			s.uselessSince = time.Time{}
			return frame, nil
		case ctx.Err() != nil:
			return sensors.Frame{}, ctx.Err()
		case errors.Is(err, errPassed):
		case errors.Is(err, sensors.ErrBadFrame):
			if !s.tooLongUseless() {
				return sensors.Frame{}, fmt.Errorf("the camera sent a damaged frame (%w): if it goes on, reconnect the camera", err)
			}
			s.end(errDamaged)
		case errors.Is(err, errBlack), errors.Is(err, errUnlit), errors.Is(err, errDamaged):
			if s.tooLongUseless() {
				s.end(err)
			}
		default:
			s.end(err)
		}
	}
	return sensors.Frame{}, s.ended
}

func (s *stream) tooLongUseless() bool {
	if s.uselessSince.IsZero() {
		s.uselessSince = time.Now()
	}
	return time.Since(s.uselessSince) > s.camera.machine.patience.useless
}

// end blames the shutter for darkness if it has just been shut. A camera that
// has stalled is not asked, as it might take seconds not to answer.
func (s *stream) end(err error) {
	if (errors.Is(err, errBlack) || errors.Is(err, errUnlit)) && s.shuttered() {
		err = errShuttered
	}
	s.ended = s.camera.explain(err)
}

// take empties the queue once. first means that the caller has been away.
func (s *stream) take(ctx context.Context, first bool) (sensors.Frame, error) {
	filled, err := s.await(ctx)
	// The queue may hold whoever sat here before the computer slept.
	if s.camera.machine.asleep()-s.asleep > sleepNoticed {
		err = errSlept
	}
	if err != nil {
		return sensors.Frame{}, err
	}
	// A driver with no empty buffer drops frames, so even the last may be old.
	frame, verdict := sensors.Frame{}, errPassed
	if !first || len(filled) < len(s.queue.buffers) {
		frame, verdict = s.choose(filled)
	}
	if err := s.queue.giveBack(filled...); err != nil {
		return sensors.Frame{}, err
	}
	return frame, verdict
}

// await returns at least one filled buffer.
func (s *stream) await(ctx context.Context) ([]videodev.Buffer, error) {
	limit, silence := s.camera.machine.patience.start, errAsleep
	if s.flowing {
		limit, silence = s.camera.machine.patience.frame, errStalled
	}
	for deadline := time.Now().Add(limit); ctx.Err() == nil; {
		if filled, err := s.queue.drain(); err != nil || len(filled) > 0 {
			s.flowing = true
			return filled, err
		}
		left := time.Until(deadline)
		if left <= 0 {
			return nil, silence
		}
		if err := s.queue.dev.wait(ctx, left); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// choose decodes the newest frame that is whole and, if infrared, lit.
func (s *stream) choose(filled []videodev.Buffer) (sensors.Frame, error) {
	infrared := s.camera.info.Infrared
	var newest *videodev.Buffer
	var why error = errDamaged
	for i, b := range filled {
		if b.Flags&videodev.BufFlagError != 0 || b.BytesUsed == 0 {
			continue
		}
		if infrared && !s.lit(b) {
			why = errPassed
			continue
		}
		newest = &filled[i]
	}
	if newest == nil {
		return sensors.Frame{}, why
	}
	taken := takenAt(*newest)
	img, err := s.decoder.Decode(s.queue.layout, s.queue.bytes(*newest))
	switch {
	case err != nil:
		return sensors.Frame{}, err
	case !isBlack(img):
		return sensors.Frame{Image: img, Time: taken}, nil
	case infrared:
		return sensors.Frame{}, errUnlit
	}
	return sensors.Frame{}, errBlack
}

// lit lets a damaged frame through, to be reported when it is chosen.
func (s *stream) lit(b videodev.Buffer) bool {
	img, err := s.decoder.Decode(s.queue.layout, s.queue.bytes(b))
	return err != nil || s.strobe.lit(middleBrightness(img)*float64(s.decoder.Step()))
}

func (s *stream) Close() error {
	s.ended = io.EOF
	s.decoder.Wipe()
	return s.queue.close()
}
