package fprint

import (
	"errors"

	"github.com/godbus/dbus/v5"

	"keyprint/internal/api"
	"keyprint/internal/printable"
)

// ErrorPrefix starts the name of each error.
const ErrorPrefix = Name + ".Error."

// A refusal is an error that only this interface has a name for.
type refusal struct{ name, text string }

func (r refusal) Error() string { return r.text }

var (
	errNoDevice   = refusal{"NoSuchDevice", "there is no such fingerprint reader"}
	errUnclaimed  = refusal{"ClaimDevice", "claim the device first"}
	errClaimed    = refusal{"AlreadyInUse", "this connection has claimed the device already"}
	errInProgress = refusal{"AlreadyInUse", "stop what is in progress first"}
	errIdle       = refusal{"NoActionInProgress", "that was not started"}
	errFingerName = refusal{"InvalidFingername", "a finger's name is like right-index-finger or left-thumb"}
	errNoPrints   = refusal{"NoEnrolledPrints", "no such finger is enrolled on this reader"}
)

// busError names a fault "Internal".
func busError(err error) *dbus.Error { return busErrorOr("Internal", err) }

func busErrorOr(fault string, err error) *dbus.Error {
	name := fault
	switch own, isOwn := errors.AsType[refusal](err); {
	case err == nil:
		return nil
	case isOwn:
		name = own.name
	case errors.Is(err, api.Denied), errors.Is(err, api.WrongPassword), errors.Is(err, api.LockedOut):
		name = "PermissionDenied"
	case errors.Is(err, api.NotEnrolled), errors.Is(err, api.UnknownUser):
		name = errNoPrints.name
	case errors.Is(err, api.Busy):
		name = errInProgress.name
	}
	return dbus.NewError(ErrorPrefix+name, []any{printable.String(err.Error())})
}
