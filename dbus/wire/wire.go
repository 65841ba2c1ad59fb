// Package wire connects to the bus through a filter, and decides nothing itself.
//
// The bus passes on whatever any user sends. godbus would decode it all, start
// a goroutine for each message, keep every descriptor that came with one, and
// hang up on a message that it cannot decode. This connection takes no
// descriptors, and godbus sees only the messages that its owner admits.
package wire

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/godbus/dbus/v5"
)

// Connect joins the bus at a "unix:path=" or "unix:abstract=" address. admit
// runs for each message in turn, and must not wait for another.
func Connect(address string, admit func(*dbus.Conn, Envelope) bool, options ...dbus.ConnOption) (*dbus.Conn, error) {
	first, _, _ := strings.Cut(address, ",")
	kind, escaped, _ := strings.Cut(first, "=")
	prefix, known := map[string]string{"unix:path": "", "unix:abstract": "@"}[kind]
	path, err := url.PathUnescape(escaped)
	if !known || err != nil {
		return nil, fmt.Errorf("the bus's address should be unix:path=FILE, not %q", address)
	}
	socket, err := net.Dial("unix", prefix+path)
	if err != nil {
		return nil, err
	}
	var conn *dbus.Conn
	conn, err = dbus.NewConn(&filter{Conn: socket, in: bufio.NewReader(socket), admit: func(e Envelope) bool { return admit(conn, e) }}, options...)
	if err != nil {
		socket.Close()
		return nil, err
	}
	if err = conn.Auth(nil); err == nil {
		err = conn.Hello()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// A filter is the bus's socket without the messages that are not admitted.
type filter struct {
	net.Conn
	in    *bufio.Reader
	admit func(Envelope) bool
	// framed is set once the handshake's lines have given way to messages.
	framed bool
	// left is how much of an admitted message is still to be read.
	left int
}

func (f *filter) Write(p []byte) (int, error) {
	if bytes.Equal(p, []byte("BEGIN\r\n")) {
		f.framed = true
	}
	return f.Conn.Write(p)
}

func (f *filter) Read(p []byte) (int, error) {
	if !f.framed {
		return f.Conn.Read(p)
	}
	for f.left == 0 {
		e, err := peekEnvelope(f.in)
		if err != nil {
			return 0, err
		}
		if f.admit(e) {
			f.left = e.Size
		} else if _, err := f.in.Discard(e.Size); err != nil {
			return 0, err
		}
	}
	// What has been handed over is wiped, since it may be a password.
	buffered, err := f.in.Peek(min(len(p), f.left, max(f.in.Buffered(), 1)))
	n := copy(p, buffered)
	clear(buffered)
	_, _ = f.in.Discard(n) // it has just been peeked at
	f.left -= n
	return n, err
}
