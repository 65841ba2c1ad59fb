package server

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	godbus "github.com/godbus/dbus/v5"
)

// Connect returns the daemon's connection to the bus at a "unix:path=" address.
//
// The bus passes on whatever any user sends, and godbus would decode it all,
// start a goroutine for each message and keep every descriptor that came with
// one. This connection takes no descriptors, and its door turns the excess away
// undecoded. The uid root may call at any rate.
func Connect(address string, root uint32) (*godbus.Conn, error) {
	escaped, ok := strings.CutPrefix(address, "unix:path=")
	escaped, _, _ = strings.Cut(escaped, ",")
	path, err := url.PathUnescape(escaped)
	if !ok || err != nil {
		return nil, fmt.Errorf("the bus's address should be unix:path=FILE, not %q", address)
	}
	socket, err := net.Dial("unix", path)
	if err != nil {
		return nil, err
	}
	w := &wire{Conn: socket, in: bufio.NewReader(socket), door: newDoor(root)}
	conn, err := godbus.NewConn(w, godbus.WithIncomingInterceptor(w.door.notice))
	if err == nil {
		w.door.conn = conn
		err = conn.Auth(nil)
	}
	if err == nil {
		err = conn.Hello()
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return conn, nil
}

// A wire is the bus's socket without the messages that its door refuses.
type wire struct {
	net.Conn
	in   *bufio.Reader
	door *door
	// framed is set once the handshake's lines have given way to messages.
	framed bool
	// left is how much of an admitted message is still to be read.
	left int
}

func (w *wire) Write(p []byte) (int, error) {
	if bytes.Equal(p, []byte("BEGIN\r\n")) {
		w.framed = true
	}
	return w.Conn.Write(p)
}

func (w *wire) Read(p []byte) (int, error) {
	if !w.framed {
		return w.Conn.Read(p)
	}
	for w.left == 0 {
		e, err := peekEnvelope(w.in)
		if err != nil {
			return 0, err
		}
		if w.door.admit(e) {
			w.left = e.size
		} else if _, err := w.in.Discard(e.size); err != nil {
			return 0, err
		}
	}
	// What has been handed over is wiped, since it may be a password.
	buffered, err := w.in.Peek(min(len(p), w.left, max(w.in.Buffered(), 1)))
	n := copy(p, buffered)
	clear(buffered)
	_, _ = w.in.Discard(n) // it has just been peeked at
	w.left -= n
	return n, err
}

// An envelope is what a message's header says, by the D-Bus specification's "Message Format".
type envelope struct {
	kind   godbus.Type
	flags  godbus.Flags
	serial uint32
	size   int
	// sender is empty if the header is too long or odd to be of any use.
	sender godbus.Sender
}

func peekEnvelope(in *bufio.Reader) (envelope, error) {
	const fixed = 16
	head, err := in.Peek(fixed)
	if err != nil {
		return envelope{}, err
	}
	order := binary.ByteOrder(binary.LittleEndian)
	if head[0] == 'B' {
		order = binary.BigEndian
	}
	fields, body := order.Uint32(head[12:]), order.Uint32(head[4:])
	if max(fields, body) > 1<<27 {
		return envelope{}, io.ErrUnexpectedEOF // no bus passes that on
	}
	end := fixed + int(fields)
	e := envelope{kind: godbus.Type(head[1]), flags: godbus.Flags(head[2]), serial: order.Uint32(head[8:]), size: align(end) + int(body)}
	if end > in.Size() {
		return e, nil
	}
	if head, err = in.Peek(end); err == nil {
		e.sender = senderIn(head[fixed:], order)
	}
	return e, err
}

func align(n int) int { return (n + 7) &^ 7 }

// senderIn walks the fields, each of which is a code, a signature of one letter and a value.
func senderIn(fields []byte, order binary.ByteOrder) (sender godbus.Sender) {
	for len(fields) > 4 {
		size := 8
		switch kind := fields[2]; {
		case fields[1] != 1:
			return ""
		case kind == 'g':
			size = 6 + int(fields[4])
		case kind == 'u':
		case kind != 's' && kind != 'o', len(fields) <= 8, order.Uint32(fields[4:]) >= uint32(len(fields)-8):
			return ""
		default:
			size = 9 + int(order.Uint32(fields[4:]))
			if godbus.HeaderField(fields[0]) == godbus.FieldSender {
				sender = godbus.Sender(fields[8 : size-1])
			}
		}
		fields = fields[min(align(size), len(fields)):]
	}
	return sender
}
