// Package dbus defines the org.keyprint.Keyprint1 interface and is its client.
// It reads nothing from the environment, which under sudo belongs to the user.
package dbus

import (
	_ "embed" // for the introspection data
	"strconv"
	"time"

	"keyprint/internal/api"
)

// Where the daemon is.
const (
	SystemBus = "unix:path=/run/dbus/system_bus_socket"
	Name      = "org.keyprint.Keyprint1"
	Path      = "/org/keyprint/Keyprint1"
	// ErrorPrefix and an api.Kind make an error's name.
	ErrorPrefix = Name + ".Error."
)

// Introspection describes the interface.
//
//go:embed org.keyprint.Keyprint1.xml
var Introspection string

// Options is a method's optional arguments.
type Options map[string]string

func requestFields(r *api.Request, timeout *string) map[string]*string {
	return map[string]*string{"service": &r.Service, "rhost": &r.RemoteHost, "tty": &r.TTY, "timeout_ms": timeout}
}

func enrolFields(r *api.EnrolRequest) map[string]*string {
	return map[string]*string{"name": &r.Name, "scheme": &r.Scheme, "sensor": &r.Sensor}
}

func requestOptions(r api.Request) Options {
	timeout := strconv.FormatInt(r.Timeout.Milliseconds(), 10)
	return pack(requestFields(&r, &timeout))
}

// Request reads the arguments of Verify and ReleaseKey.
func (o Options) Request(user string) (api.Request, error) {
	r, timeout := api.Request{User: user}, "0"
	if err := o.unpack(requestFields(&r, &timeout)); err != nil {
		return r, err
	}
	ms, err := strconv.ParseUint(timeout, 10, 31)
	if err != nil {
		return r, api.Invalid.Errorf("timeout_ms should be a number of milliseconds")
	}
	r.Timeout = time.Duration(ms) * time.Millisecond
	return r, nil
}

// EnrolRequest reads the arguments of Enroll.
func (o Options) EnrolRequest(user, trait string) (api.EnrolRequest, error) {
	r := api.EnrolRequest{User: user, Trait: trait}
	err := o.unpack(enrolFields(&r))
	return r, err
}

func pack(fields map[string]*string) Options {
	o := Options{}
	for key, field := range fields {
		if *field != "" {
			o[key] = *field
		}
	}
	return o
}

// unpack refuses an unknown option, since a misspelt "rhost" would pass for a local caller.
func (o Options) unpack(fields map[string]*string) error {
	for key, value := range o {
		field, ok := fields[key]
		if !ok {
			return api.Invalid.Errorf("there is no option %.64q", key)
		}
		*field = value
	}
	return nil
}
