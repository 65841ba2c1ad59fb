package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/godbus/dbus/v5"
)

func FuzzEnvelope(f *testing.F) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, body := range [][]any{{"user", map[string]string{"tty": ":0"}, []byte{1}}, {dbus.MakeVariant([]int32{1})}} {
			var wire bytes.Buffer
			m := dbus.Message{Type: dbus.TypeMethodCall, Body: body, Headers: map[dbus.HeaderField]dbus.Variant{
				dbus.FieldPath: dbus.MakeVariant(dbus.ObjectPath("/a")), dbus.FieldMember: dbus.MakeVariant("B"),
				dbus.FieldSender: dbus.MakeVariant(":1.7"), dbus.FieldSignature: dbus.MakeVariant(dbus.SignatureOf(body...)),
			}}
			if err := m.EncodeTo(&wire, order); err != nil {
				f.Fatal(err)
			}
			if e, err := peekEnvelope(bufio.NewReader(bytes.NewReader(wire.Bytes()))); err != nil || e.Sender != ":1.7" || e.Size != wire.Len() || !e.Decodable() {
				f.Fatalf("got %+v, %v", e, err)
			}
			f.Add(wire.Bytes())
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := peekEnvelope(bufio.NewReader(bytes.NewReader(data)))
		if err != nil || e.Sender == "" || !e.Decodable() {
			return
		}
		if m, err := dbus.DecodeMessage(bytes.NewReader(data)); err == nil && m.Headers[dbus.FieldSender].Value() != string(e.Sender) {
			t.Fatalf("godbus reads the sender %v, and not %q", m.Headers[dbus.FieldSender], e.Sender)
		}
	})
}
