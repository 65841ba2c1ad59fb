// Package peer deals with one other connection on the bus: who it is, when it
// leaves, and messages for it alone. It believes only the bus itself.
package peer

import (
	"context"

	"github.com/godbus/dbus/v5"

	"keyprint/internal/api"
)

// Bus is the name of the bus itself.
const Bus = "org.freedesktop.DBus"

// A Peer is the connection of that name, as Conn reaches it.
type Peer struct {
	Conn *dbus.Conn
	Name dbus.Sender
}

// Identify fails if the peer has left.
func (p Peer) Identify(ctx context.Context) (uid, pid uint32, err error) {
	var credentials map[string]dbus.Variant
	err = p.Conn.BusObject().CallWithContext(ctx, Bus+".GetConnectionCredentials", 0, string(p.Name)).Store(&credentials)
	uid, hasUID := credentials["UnixUserID"].Value().(uint32)
	pid, hasPID := credentials["ProcessID"].Value().(uint32)
	// To logind, pid 0 means whoever asks.
	if err != nil || !hasUID || !hasPID || pid == 0 {
		return 0, 0, api.Denied.Errorf("the bus does not say who is calling")
	}
	return uid, pid, nil
}

// Signal sends to the peer alone, which Conn.Emit cannot.
func (p Peer) Signal(path dbus.ObjectPath, iface, member string, body ...any) {
	p.send(dbus.TypeSignal, map[dbus.HeaderField]dbus.Variant{
		dbus.FieldPath:      dbus.MakeVariant(path),
		dbus.FieldInterface: dbus.MakeVariant(iface),
		dbus.FieldMember:    dbus.MakeVariant(member),
		dbus.FieldSignature: dbus.MakeVariant(dbus.SignatureOf(body...)),
	}, body)
}

// Reply answers a call of the peer's that has no results.
func (p Peer) Reply(call *dbus.Message) {
	if call.Flags&dbus.FlagNoReplyExpected == 0 {
		p.send(dbus.TypeMethodReply, map[dbus.HeaderField]dbus.Variant{dbus.FieldReplySerial: dbus.MakeVariant(call.Serial())}, nil)
	}
}

// Refuse answers the peer's call of that serial number with an error.
func (p Peer) Refuse(serial uint32, name, text string) {
	p.send(dbus.TypeError, map[dbus.HeaderField]dbus.Variant{
		dbus.FieldReplySerial: dbus.MakeVariant(serial),
		dbus.FieldErrorName:   dbus.MakeVariant(name),
		dbus.FieldSignature:   dbus.MakeVariant(dbus.SignatureOf(text)),
	}, []any{text})
}

func (p Peer) send(kind dbus.Type, headers map[dbus.HeaderField]dbus.Variant, body []any) {
	headers[dbus.FieldDestination] = dbus.MakeVariant(string(p.Name))
	p.Conn.Send(&dbus.Message{Type: kind, Headers: headers, Body: body}, nil)
}

// WatchDepartures asks the bus for the signals that Departure reads.
func WatchDepartures(conn *dbus.Conn) error {
	return conn.AddMatchSignal(dbus.WithMatchSender(Bus), dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(2, ""))
}

// Departure returns the connection that a signal says has left.
func Departure(signal *dbus.Signal) (name dbus.Sender, left bool) {
	var who, before, now string
	left = signal.Sender == Bus && dbus.Store(signal.Body, &who, &before, &now) == nil && now == ""
	return dbus.Sender(who), left
}
