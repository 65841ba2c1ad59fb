package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"github.com/godbus/dbus/v5"
)

// An Envelope is what a message's header says, by the D-Bus specification's
// "Message Format". It is valid only during the call that gives it.
type Envelope struct {
	Type   dbus.Type
	Flags  dbus.Flags
	Serial uint32
	// Size is the whole message's, in bytes.
	Size int
	// Sender is empty if the header is too long or odd to be of any use.
	Sender dbus.Sender

	signature string
	in        *bufio.Reader
}

// Unasked reports whether anyone could have sent it. The bus passes on only the replies that were asked for.
func (e Envelope) Unasked() bool { return e.Type != dbus.TypeMethodReply && e.Type != dbus.TypeError }

// Decodable reports whether godbus will read the body. Unless that is a few
// strings, bytes and booleans, it must be short, and it is tried.
func (e Envelope) Decodable() bool {
	if len(e.signature) <= 16 && strings.Trim(e.signature, "sbya{}") == "" {
		return true
	}
	whole, err := e.in.Peek(e.Size)
	if err == nil {
		_, err = dbus.DecodeMessage(bytes.NewReader(whole))
	}
	return err == nil
}

func peekEnvelope(in *bufio.Reader) (Envelope, error) {
	const fixed = 16
	head, err := in.Peek(fixed)
	if err != nil {
		return Envelope{}, err
	}
	order := binary.ByteOrder(binary.LittleEndian)
	if head[0] == 'B' {
		order = binary.BigEndian
	}
	fields, body := order.Uint32(head[12:]), order.Uint32(head[4:])
	if max(fields, body) > 1<<27 {
		return Envelope{}, io.ErrUnexpectedEOF // no bus passes that on
	}
	end := fixed + int(fields)
	e := Envelope{Type: dbus.Type(head[1]), Flags: dbus.Flags(head[2]), Serial: order.Uint32(head[8:]), Size: align(end) + int(body), in: in}
	if end > in.Size() {
		return e, nil
	}
	if head, err = in.Peek(end); err == nil {
		e.Sender, e.signature = readFields(head[fixed:], order)
	}
	return e, err
}

func align(n int) int { return (n + 7) &^ 7 }

// readFields walks the fields, each of which is a code, a signature of one letter and a value.
func readFields(fields []byte, order binary.ByteOrder) (sender dbus.Sender, signature string) {
	for len(fields) > 4 {
		code, size := dbus.HeaderField(fields[0]), 8
		switch kind := fields[2]; {
		case fields[1] != 1:
			return "", ""
		case kind == 'u':
		case kind == 'g' && int(fields[4])+6 <= len(fields):
			if size = int(fields[4]) + 6; code == dbus.FieldSignature {
				signature = string(fields[5 : size-1])
			}
		case (kind == 's' || kind == 'o') && len(fields) > 8 && order.Uint32(fields[4:]) < uint32(len(fields)-8):
			if size = int(order.Uint32(fields[4:])) + 9; code == dbus.FieldSender {
				sender = dbus.Sender(fields[8 : size-1])
			}
		default:
			return "", ""
		}
		fields = fields[min(align(size), len(fields)):]
	}
	if _, err := dbus.ParseSignature(signature); err != nil {
		return "", ""
	}
	return sender, signature
}
