package rig

import (
	"context"
	"image"
	"io"
	"sync"

	"keyprint/sensors"
)

// A Sensor delivers the frames that a test gives it.
type Sensor struct {
	mu          sync.Mutex
	info        sensors.Info
	frames      chan *sensors.Frame // nil ends a stream
	opens, open int
}

// NewSensor returns a sensor with nothing in view.
func NewSensor(kind sensors.Kind, id string) *Sensor {
	return &Sensor{info: sensors.Info{Kind: kind, ID: id, Cropped: kind == sensors.Palm}, frames: make(chan *sensors.Frame, 1024)}
}

// Feed replaces what is waiting with these images, after which the stream ends.
func (s *Sensor) Feed(images ...image.Image) {
	s.Hold()
	for _, img := range images {
		s.Show(sensors.Frame{Image: img})
	}
	s.End()
}

// End ends the stream after the frames so far.
func (s *Sensor) End() { s.frames <- nil }

// Hold drops what is waiting, so that a stream waits for Show.
func (s *Sensor) Hold() {
	for len(s.frames) > 0 {
		<-s.frames
	}
}

// Show adds one frame.
func (s *Sensor) Show(frame sensors.Frame) { s.frames <- &frame }

// Swap makes it another device.
func (s *Sensor) Swap(id string) { s.locked(func() { s.info.ID = id }) }

// BeInfrared makes it an infrared camera.
func (s *Sensor) BeInfrared() { s.locked(func() { s.info.Infrared = true }) }

// Opens returns how often it was started.
func (s *Sensor) Opens() (n int) {
	s.locked(func() { n = s.opens })
	return n
}

// Running reports whether it is started now.
func (s *Sensor) Running() (running bool) {
	s.locked(func() { running = s.open > 0 })
	return running
}

// Info implements sensors.Sensor.
func (s *Sensor) Info() (info sensors.Info) {
	s.locked(func() { info = s.info })
	return info
}

// Probe implements sensors.Sensor.
func (s *Sensor) Probe(context.Context) error {
	s.locked(func() { s.opens++ })
	return nil
}

// Open implements sensors.Sensor.
func (s *Sensor) Open(context.Context) (sensors.Stream, error) {
	s.locked(func() { s.opens, s.open = s.opens+1, s.open+1 })
	return stream{s}, nil
}

func (s *Sensor) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

type stream struct{ *Sensor }

func (s stream) Next(ctx context.Context) (sensors.Frame, error) {
	select {
	case <-ctx.Done():
		return sensors.Frame{}, ctx.Err()
	case frame := <-s.frames:
		if frame == nil {
			return sensors.Frame{}, io.EOF
		}
		return *frame, nil
	}
}

func (s stream) Close() error {
	s.locked(func() { s.open-- })
	return nil
}
