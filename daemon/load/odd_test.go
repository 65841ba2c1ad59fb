package load

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

// godbus hangs up on a message that it cannot decode, and the bus allows more than it does.
func TestNoMessageCutsTheDaemonOrAClientOff(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Serve()
	const handle = "\x01h\x00\x00\x07\x00\x00\x00" // the index of a descriptor that is not there
	bodies := []string{handle}
	for depth := 60; depth <= 66; depth++ {
		bodies = append(bodies, strings.Repeat("\x01v\x00", depth)+"\x01y\x00\x07")
		for _, empty := range []string{"\x02ay\x00", "\x05a{yy}\x00", "\x05a(ay)\x00"} {
			body := strings.Repeat("\x01v\x00", depth) + empty
			body += strings.Repeat("\x00", -len(body)&3+4)
			if len(empty) > 4 {
				body += strings.Repeat("\x00", -len(body)&7)
			}
			bodies = append(bodies, body)
		}
	}
	client, err := dbus.Dial(t.Context(), r.Dir.Bus(), uint32(os.Geteuid()), dbus.CommandPatience)
	testenv.Must(t, err)
	defer client.Close()
	client.Progress = func(p api.Progress) { t.Error("the client believed", p) }
	everyone := r.Connect()
	var names []string
	testenv.Must(t, everyone.BusObject().Call("org.freedesktop.DBus.ListNames", 0).Store(&names))
	names = slices.DeleteFunc(names, func(name string) bool { return name[0] != ':' || name == everyone.Names()[0] })
	for _, body := range bodies {
		c := dialRaw(t, r, os.Geteuid())
		withBody := func(wire []byte) []byte {
			binary.LittleEndian.PutUint32(wire[4:], uint32(len(body)))
			return append(wire[:len(wire)-4], body...)
		}
		var wire []byte
		for _, name := range names {
			wire = slices.Concat(wire, encodeTo(t, name, godbus.TypeSignal, 100, 0, "Progress", "started", "forged", uint32(0), uint32(0)),
				withBody(encodeTo(t, name, godbus.TypeSignal, 100, 0, "Progress", godbus.MakeVariant(byte(0)))))
		}
		c.send(t, slices.Concat(wire, withBody(encode(t, 101, 0, "List", godbus.MakeVariant(byte(0))))))
		c.refusal() // or the bus hangs up on the sender
		if _, err := client.List(t.Context(), ""); err != nil {
			t.Fatalf("after %q: %v", body, err)
		}
	}
}
