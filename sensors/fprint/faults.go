package fprint

import (
	"errors"
	"fmt"
	"strings"

	"keyprint/internal/printable"
	"keyprint/sensors"
)

// ErrNoLibrary means that libfprint, or the program that runs it, is not installed.
var ErrNoLibrary = errors.New("fingerprint readers need libfprint and keyprint-reader: install them")

var (
	errCrashed = errors.New("the fingerprint reader's driver crashed: try again, or update libfprint")
	errStalled = errors.New("the fingerprint reader does not answer: plug it in again, or reboot")
	errStopped = errors.New("the fingerprint reader was stopped")
	errSlept   = fmt.Errorf("%w: the machine slept meanwhile, so try again", sensors.ErrGone)
	errRemoved = fmt.Errorf("%w: the fingerprint reader was unplugged", sensors.ErrGone)
	errHeld    = errors.New("another program holds the fingerprint reader: stop fprintd, or let keyprint setup replace it")
	errLost    = errors.New("the reader holds no such print")
)

// faults explains the FpDeviceErrors that a user can mend.
var faults = map[uint32]error{
	4:     errHeld,
	6:     errors.New("the reader cannot use the enrolled print: remove the enrolment and enrol again"),
	7:     errLost,
	8:     errors.New("the reader's storage is full: remove a finger with keyprint remove, or in the system that enrolled it"),
	9:     sensors.ErrDuplicate,
	0x100: errRemoved,
	0x101: errors.New("the fingerprint reader is off until it has cooled down: wait a few minutes"),
}

func (p packet) fault() error {
	if err, ok := faults[p.Value]; ok {
		return err
	}
	return explain(string(p.data))
}

// explain goes by libusb's and the kernel's words, since GUsb gives a busy device no code of its own.
func explain(message string) error {
	says := func(words string) bool { return strings.Contains(strings.ToLower(message), words) }
	switch {
	case says("busy"):
		return errHeld
	case says("no such device"), says("disconnected"):
		return errRemoved
	}
	return fmt.Errorf("the fingerprint reader failed: %.200s", printable.String(message))
}

// retry explains an FpDeviceRetry.
func (p packet) retry() *sensors.Retry {
	switch p.Value {
	case 1:
		return &sensors.Retry{Code: "swipe-too-short", Text: "the swipe was too short: swipe again, with the whole fingertip"}
	case 2:
		return &sensors.Retry{Code: "centre-finger", Text: "the finger was off centre: put it on the middle of the reader"}
	case 3:
		return &sensors.Retry{Code: "remove-finger", Text: "the finger was there too soon: lift it, and try again"}
	case 4: // since libfprint 1.94.9
		return &sensors.Retry{Code: "retry-touch", Text: "that was too fast: try again, more slowly"}
	}
	return &sensors.Retry{Code: "retry-touch", Text: "the reader could not read that: try again"}
}
