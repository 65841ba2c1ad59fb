package server

import (
	"sync"
	"time"

	godbus "github.com/godbus/dbus/v5"
	"golang.org/x/time/rate"

	"keyprint/dbus"
	"keyprint/dbus/peer"
	"keyprint/internal/api"
)

const (
	// MaxMessage is the longest message, in bytes. A disk's token with every enrolment takes a third of it.
	MaxMessage = 256 << 10
	// MaxRate is how many messages one user may send a second, after MaxBurst at once.
	MaxRate, MaxBurst = 100, 500
	// unitSize is how many bytes of a long message count as one more.
	unitSize = 16 << 10
	// strangerBurst is what a connection may send before the bus has said whose it is.
	strangerBurst = 32
)

// A door decides from its envelope whether a message is worth decoding. Each
// user has their own allowance, so a flood uses up only the flooder's.
type door struct {
	conn *godbus.Conn

	mu      sync.Mutex
	senders map[godbus.Sender]*rate.Limiter
	users   map[uint32]*rate.Limiter
}

func newDoor(root uint32) *door {
	return &door{senders: map[godbus.Sender]*rate.Limiter{}, users: map[uint32]*rate.Limiter{root: rate.NewLimiter(rate.Inf, 0)}}
}

// admit answers a call that it refuses.
func (d *door) admit(e envelope) bool {
	var kind api.Kind
	var text string
	switch unasked := e.kind == godbus.TypeMethodCall || e.kind == godbus.TypeSignal; {
	case e.size > MaxMessage:
		kind, text = api.Invalid, "the request is larger than 256 KB"
	case !unasked, e.sender == peer.Bus:
		return true
	case e.sender == "":
		return false
	case d.allowance(e.sender).AllowN(time.Now(), 1+e.size/unitSize):
		return true
	default:
		kind, text = api.Busy, "this user's programs are asking too often"
	}
	if e.kind == godbus.TypeMethodCall && e.flags&godbus.FlagNoReplyExpected == 0 && e.sender != "" {
		peer.Peer{Conn: d.conn, Name: e.sender}.Refuse(e.serial, dbus.ErrorPrefix+string(kind), text)
	}
	return false
}

func (d *door) allowance(sender godbus.Sender) *rate.Limiter {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.senders[sender] == nil {
		d.senders[sender] = rate.NewLimiter(0, strangerBurst)
		go d.learn(sender) // it ends with the bus's answer, or with the connection
	}
	return d.senders[sender]
}

func (d *door) learn(sender godbus.Sender) {
	uid, _, err := peer.Peer{Conn: d.conn, Name: sender}.Identify(d.conn.Context())
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil || d.senders[sender] == nil {
		return // it has left
	}
	if d.users[uid] == nil {
		d.users[uid] = rate.NewLimiter(MaxRate, MaxBurst)
	}
	d.senders[sender] = d.users[uid]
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
