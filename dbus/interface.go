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

// The fields are each a *string, a *bool ("yes" or "no") or a *time.Duration (in milliseconds).
func requestFields(r *api.Request) map[string]any {
	return map[string]any{"service": &r.Service, "rhost": &r.RemoteHost, "tty": &r.TTY, "timeout_ms": &r.Timeout, "host_age_ms": &r.HostAge, "home_locked": &r.HomeLocked}
}

func enrolFields(r *api.EnrolRequest) map[string]any {
	return map[string]any{"name": &r.Name, "scheme": &r.Scheme, "sensor": &r.Sensor, "add": &r.Add, "preview": &r.Preview}
}

// Request reads the arguments of Verify and ReleaseKey.
func (o Options) Request(user string) (api.Request, error) {
	r := api.Request{User: user}
	err := o.unpack(requestFields(&r))
	return r, err
}

// EnrolRequest reads the arguments of Enroll.
func (o Options) EnrolRequest(user, trait string) (api.EnrolRequest, error) {
	r := api.EnrolRequest{User: user, Trait: trait}
	err := o.unpack(enrolFields(&r))
	return r, err
}

func pack(fields map[string]any) Options {
	o := Options{}
	for key, field := range fields {
		switch field := field.(type) {
		case *string:
			o[key] = *field
		case *bool:
			o[key] = map[bool]string{true: "yes", false: "no"}[*field]
		case *time.Duration:
			o[key] = strconv.FormatInt(field.Milliseconds(), 10)
		}
	}
	return o
}

// unpack refuses an unknown option, since a misspelt "rhost" would pass for a local caller.
func (o Options) unpack(fields map[string]any) error {
	for key, value := range o {
		switch field := fields[key].(type) {
		case *string:
			*field = value
		case *bool:
			if *field = value == "yes"; !*field && value != "no" {
				return api.Invalid.Errorf(`%s should be "yes" or "no"`, key)
			}
		case *time.Duration:
			ms, err := strconv.ParseUint(value, 10, 43) // no more fit a Duration
			if *field = time.Duration(ms) * time.Millisecond; err != nil {
				return api.Invalid.Errorf("%s should be a number of milliseconds", key)
			}
		default:
			return api.Invalid.Errorf("there is no option %.64q", key)
		}
	}
	return nil
}
