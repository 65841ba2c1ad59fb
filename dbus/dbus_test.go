package dbus_test

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	godbus "github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/introspect"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

var patient = api.Request{Timeout: api.MaxTimeout}

func dial(t *testing.T, r *rig.Rig) *dbus.Client {
	t.Helper()
	c, err := dbus.Dial(t.Context(), r.Dir.Bus(), uint32(os.Geteuid()), dbus.CommandPatience)
	testenv.Must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func served(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm("", 1)
	r.Serve()
	return r
}

func TestProgressReachesTheCallerAlone(t *testing.T) {
	r := served(t)
	nosy := r.Connect()
	testenv.Must(t, nosy.AddMatchSignal(godbus.WithMatchInterface(dbus.Name)))
	overheard := make(chan *godbus.Signal, 100)
	nosy.Signal(overheard)

	c := dial(t, r)
	var heard []string
	c.Progress = func(p api.Progress) { heard = append(heard, fmt.Sprint(p.Code, p.Done)) }
	c.Preview = func(p api.Preview) { heard = append(heard, fmt.Sprint(p.Width, "×", len(p.Grey)/int(p.Width))) }
	r.Palm.Feed(rig.Palms(2, 0, 3)...)
	e, err := c.Enrol(t.Context(), api.EnrolRequest{Trait: "palm", Name: "Left", Preview: true}, rig.Secret(t, rig.Password))
	testenv.Must(t, err)
	testenv.Equal(t, "ID", e.ID, "palm.left")
	testenv.Equal(t, "progress", fmt.Sprint(heard), "[started0 42×42 sampled1 42×42 sampled2 42×42 sampled3]")

	// The daemon's messages keep their order, so any signal comes before this reply.
	testenv.Must(t, nosy.Object(dbus.Name, dbus.Path).Call("org.freedesktop.DBus.Peer.Ping", 0).Err)
	for len(overheard) > 0 {
		testenv.Equal(t, "a signal to a bystander from", (<-overheard).Sender, "org.freedesktop.DBus")
	}
}

func TestTheSensorStopsWhenItsCallerGoesOrCancels(t *testing.T) {
	r := served(t)
	for _, leave := range []func(*dbus.Client, context.CancelFunc){
		func(c *dbus.Client, _ context.CancelFunc) { c.Close() },
		func(_ *dbus.Client, cancel context.CancelFunc) { cancel() },
	} {
		r.Palm.Hold()
		c, done := dial(t, r), make(chan error)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, err := c.Verify(ctx, patient); done <- err }()
		testenv.Eventually(t, "the sensor started", r.Palm.Running)

		testenv.Must(t, r.Connect().Object(dbus.Name, dbus.Path).Call(dbus.Name+".Cancel", 0).Err)
		_, err := dial(t, r).Verify(t.Context(), patient)
		testenv.Is(t, err, api.Busy) // so a stranger's Cancel did nothing

		leave(c, cancel)
		testenv.Equal(t, "the call failed", <-done != nil, true)
		testenv.Eventually(t, "the sensor stopped", func() bool { return !r.Palm.Running() })
		cancel()
	}
}

func TestTheCallerIsWhoTheBusSays(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Root++
	r.Serve()
	c := dial(t, r)
	_, err := c.List(t.Context(), "nobody")
	testenv.Is(t, err, api.Denied)
	_, _, err = c.ReleaseKey(t.Context(), patient, "backup")
	testenv.Is(t, err, api.Denied)
	_, err = c.List(t.Context(), r.User)
	testenv.Must(t, err)
}

func TestOnlyTheExpectedOwnerIsBelieved(t *testing.T) {
	r := served(t)
	_, err := dbus.Dial(t.Context(), r.Dir.Bus(), uint32(os.Geteuid())+1, dbus.CommandPatience)
	testenv.Says(t, err, "is not believed")
}

func TestUnknownOptionsAreRefused(t *testing.T) {
	r := served(t)
	for _, options := range []map[string]string{{"rhots": "example.org"}, {"timeout_ms": "soon"}, {"timeout_ms": "60001"}} {
		err := r.Connect().Object(dbus.Name, dbus.Path).Call(dbus.Name+".Verify", 0, "", options).Err
		testenv.Equal(t, fmt.Sprint(options), err.(godbus.Error).Name, dbus.ErrorPrefix+"Invalid") //nolint:errorlint // it is never wrapped
	}
}

// Each method is called as its description says, and must answer as it says.
func TestIntrospectionIsTrue(t *testing.T) {
	r := served(t)
	r.EnrolPalm("", 2)
	object := r.Connect().Object(dbus.Name, dbus.Path)
	var text string
	testenv.Must(t, object.Call("org.freedesktop.DBus.Introspectable.Introspect", 0).Store(&text))
	var node introspect.Node
	testenv.Must(t, xml.Unmarshal([]byte(text), &node))
	values := map[string]any{
		"user": "", "purpose": "test", "trait": "palm", "which": "palm.2",
		"password": []byte(rig.Password), "options": map[string]string{}, "enable": true,
		"uuid": "00000000-0000-0000-0000-000000000000", "device": "disk", "pin": []byte{},
	}
	structs := map[string]any{"(ssssssxs)": api.Enrolment{}, "a(ssssssxs)": []api.Enrolment{}, "a(sbs)": []api.Check{}, "a(sssss)": []api.Disk{}}
	for _, method := range node.Interfaces[0].Methods {
		r.Palm.Feed(rig.Palms(1, 0, 3)...)
		var in []any
		out := slices.DeleteFunc(slices.Clone(method.Args), func(a introspect.Arg) bool { return a.Direction == "in" })
		for _, arg := range method.Args[:len(method.Args)-len(out)] {
			testenv.Equal(t, method.Name+" "+arg.Name, godbus.SignatureOf(values[arg.Name]).String(), arg.Type)
			in = append(in, values[arg.Name])
		}
		call := object.Call(dbus.Name+"."+method.Name, 0, in...)
		testenv.Must(t, call.Err)
		testenv.Equal(t, method.Name+" results", len(call.Body), len(out))
		for i, arg := range out {
			value := call.Body[i]
			if arg.Name == "token" {
				values["token"] = value
			}
			if shape, ok := structs[arg.Type]; ok {
				testenv.Must(t, godbus.Store(call.Body[i:i+1], reflect.New(reflect.TypeOf(shape)).Interface()))
				value = shape
			}
			testenv.Equal(t, method.Name+" "+arg.Name, godbus.SignatureOf(value).String(), arg.Type)
		}
	}
}
