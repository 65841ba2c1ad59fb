package daemon

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"keyprint/internal/api"
)

// fairTurn is how long a party may keep a key that another wants.
const fairTurn = api.DefaultTimeout

// A party is who asks, and for whom. Its requests can hold up only each other.
type party struct{ caller, owner uint32 }

// claims gives each key to one holder at a time. The zero value is ready.
type claims[K comparable] struct {
	mu sync.Mutex
	// queues have the holder first.
	queues map[K][]*claimant
	// spells has the parties that are asking now, or were within a turn.
	spells map[party]*spell
}

// A spell is a run of one party's requests with no pause of a turn between them.
type spell struct {
	began, ended time.Time
	requests     int
}

type claimant struct {
	manners
	spell   *spell
	granted chan struct{}
	since   time.Time // when it was granted
}

// manners say how a request treats others that want the same key. The zero
// value keeps what it holds, and displaces a holder that gives way.
type manners struct {
	// giveWay, if set, makes the request let go soon, for anyone.
	giveWay func()
	// patient displaces nobody.
	patient bool

	party party
	// yield, if set, makes the request let go soon, for another party whose turn it is.
	yield func()
	// urgent waits for no other party's turn to end, unless that is urgent too.
	urgent bool
}

type mannersKey struct{}

// with applies the manners to every claim made under the context that it returns.
func (m manners) with(ctx context.Context) context.Context {
	return context.WithValue(ctx, mannersKey{}, m)
}

func mannersOf(ctx context.Context) manners {
	m, _ := ctx.Value(mannersKey{}).(manners)
	return m
}

// claim waits at most patience for the key, beyond the end of another party's turn.
func (c *claims[K]) claim(ctx context.Context, key K, patience time.Duration) (release func(), ok bool) {
	mine := c.join(key, mannersOf(ctx))
	release = sync.OnceFunc(func() { c.leave(key, mine) })
	for last := false; ; {
		wait, held := c.press(key, mine)
		if held {
			return release, true
		}
		if last || ctx.Err() != nil {
			release()
			return nil, false
		}
		if last = wait <= 0; last {
			wait = patience
		}
		select {
		case <-mine.granted:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (c *claims[K]) join(key K, m manners) *claimant {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queues == nil {
		c.queues, c.spells = map[K][]*claimant{}, map[party]*spell{}
	}
	maps.DeleteFunc(c.spells, func(_ party, s *spell) bool { return s.requests == 0 && time.Since(s.ended) >= fairTurn })
	if c.spells[m.party] == nil {
		c.spells[m.party] = &spell{began: time.Now()}
	}
	mine := &claimant{manners: m, spell: c.spells[m.party], granted: make(chan struct{})}
	mine.spell.requests++
	if c.queues[key] = append(c.queues[key], mine); len(c.queues[key]) == 1 {
		mine.grant()
	}
	return mine
}

func (w *claimant) grant() {
	w.since = time.Now()
	close(w.granted)
}

// press asks the holder to let go, or returns what is left of its turn.
func (c *claims[K]) press(key K, mine *claimant) (wait time.Duration, held bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch holder := c.queues[key][0]; {
	case holder == mine:
		return 0, true
	case mine.patient:
	case holder.giveWay != nil:
		holder.giveWay()
	case holder.yield != nil && holder.party != mine.party:
		// Asking again and again buys no new turn against someone who came later.
		began := holder.since
		if holder.spell.began.Before(mine.spell.began) && (mine.urgent || !holder.urgent) {
			began = holder.spell.began
		}
		if wait = fairTurn - time.Since(began); wait <= 0 || mine.urgent && !holder.urgent {
			holder.yield()
			return 0, false
		}
	}
	return wait, false
}

// leave hands a held key on: to an urgent request, or else to another party's, or else to the next.
func (c *claims[K]) leave(key K, mine *claimant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	mine.spell.requests--
	mine.spell.ended = time.Now()
	at := slices.Index(c.queues[key], mine)
	queue := slices.Delete(c.queues[key], at, at+1)
	if c.queues[key] = queue; len(queue) == 0 {
		delete(c.queues, key)
	} else if at == 0 {
		next := slices.IndexFunc(queue, func(w *claimant) bool { return w.urgent })
		if next < 0 {
			next = max(0, slices.IndexFunc(queue, func(w *claimant) bool { return w.party != mine.party }))
		}
		heir := queue[next]
		copy(queue[1:], queue[:next])
		queue[0] = heir
		heir.grant()
	}
}

func (c *claims[K]) taken(key K) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.queues[key]) > 0
}
