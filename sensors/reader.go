package sensors

import (
	"context"
	"errors"

	"keyprint/internal/secret"
)

var (
	// ErrGone means that a sensor is not plugged in, or was lost during a request.
	ErrGone = errors.New("the sensor is not there")
	// ErrDuplicate means that a chip will not store one finger twice.
	ErrDuplicate = errors.New("the reader already holds this finger: remove it with keyprint remove, or in the system that enrolled it")
)

// A Retry is a reader's own complaint about a touch. The stream goes on.
type Retry struct{ Code, Text string }

func (r *Retry) Error() string { return r.Text }

// A Chip is the Stream of a reader that matches on its chip. It has no frames.
type Chip interface {
	Stream
	// Enrol stores a finger, and returns the print that names it. It reports
	// each touch, and stops if that returns an error.
	Enrol(ctx context.Context, touched func(passed int, poor *Retry) error) (*secret.Bytes, error)
	// Identify waits for a touch, and returns which of the prints it matched,
	// or -1. The error may be a *Retry.
	Identify(ctx context.Context, prints [][]byte) (int, error)
	// Delete takes a print off the chip, if it is there.
	Delete(ctx context.Context, stored []byte) error
}
