package server

import (
	"sync"
	"time"

	godbus "github.com/godbus/dbus/v5"
	"golang.org/x/time/rate"

	"keyprint/dbus"
	"keyprint/dbus/peer"
	"keyprint/dbus/wire"
	"keyprint/internal/api"
)

const (
	// MaxMessage is the longest message, in bytes. A disk's token with every enrolment takes a third of it.
	MaxMessage = 256 << 10
	// MaxBurst is how many messages one user may send at once.
	MaxBurst = 500
	// MaxRate is how many they may send a second after that.
	MaxRate = 100
	// unitSize is how many bytes of a long message count as one more.
	unitSize = 16 << 10
	// strangerBurst is what a connection may send before the bus has said whose it is.
	strangerBurst = 32
)

// A door decides from its envelope whether a message is worth decoding. Each
// user has their own allowance, so a flood uses up only the flooder's.
type door struct {
	mu      sync.Mutex
	senders map[godbus.Sender]*rate.Limiter
	users   map[uint32]*rate.Limiter
}

// Connect returns the daemon's connection to the bus, on which only the uid root may call at any rate.
func Connect(address string, root uint32) (*godbus.Conn, error) {
	d := &door{senders: map[godbus.Sender]*rate.Limiter{}, users: map[uint32]*rate.Limiter{root: rate.NewLimiter(rate.Inf, 0)}}
	return wire.Connect(address, d.admit, godbus.WithIncomingInterceptor(d.notice))
}

// admit answers a call that it refuses.
func (d *door) admit(conn *godbus.Conn, e wire.Envelope) bool {
	from, kind, text := peer.Peer{Conn: conn, Name: e.Sender}, api.Invalid, ""
	switch {
	case !e.Unasked(), e.Sender == peer.Bus:
		return true
	case e.Sender == "":
		return false
	case e.Size > MaxMessage:
		text = "the request is larger than 256 KB"
	case !d.allowance(from).AllowN(time.Now(), 1+e.Size/unitSize):
		kind, text = api.Busy, "this user's programs are asking too often"
	case !e.Decodable():
		text = "no method takes such arguments"
	default:
		return true
	}
	if e.Type == godbus.TypeMethodCall && e.Flags&godbus.FlagNoReplyExpected == 0 {
		from.Refuse(e.Serial, dbus.ErrorPrefix+string(kind), text)
	}
	return false
}

func (d *door) allowance(from peer.Peer) *rate.Limiter {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.senders[from.Name] == nil {
		d.senders[from.Name] = rate.NewLimiter(0, strangerBurst)
		go d.learn(from) // it ends with the bus's answer, or with the connection
	}
	return d.senders[from.Name]
}

func (d *door) learn(from peer.Peer) {
	uid, _, err := from.Identify(from.Conn.Context())
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil || d.senders[from.Name] == nil {
		return // it has left
	}
	if d.users[uid] == nil {
		d.users[uid] = rate.NewLimiter(MaxRate, MaxBurst)
	}
	d.senders[from.Name] = d.users[uid]
}

// notice forgets a connection that has left.
func (d *door) notice(m *godbus.Message) {
	from, _ := m.Headers[godbus.FieldSender].Value().(string)
	if name, left := peer.Departure(&godbus.Signal{Sender: from, Body: m.Body}); left && m.Type == godbus.TypeSignal {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.senders, name)
	}
}
