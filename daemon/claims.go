package daemon

import (
	"context"
	"sync"
	"time"
)

// claims gives each key to one holder at a time. The zero value is ready.
type claims[K comparable] struct {
	held sync.Map // K to *holder
}

type holder struct {
	manners
	released chan struct{}
}

// manners say how a request treats others that want the same key. The zero
// value keeps what it holds, and displaces a holder that gives way.
type manners struct {
	// giveWay, if set, makes the request let go soon.
	giveWay func()
	// patient displaces nobody.
	patient bool
}

type mannersKey struct{}

// with applies the manners to every claim made under the context that it returns.
func (m manners) with(ctx context.Context) context.Context {
	return context.WithValue(ctx, mannersKey{}, m)
}

// claim waits at most patience for the key.
func (c *claims[K]) claim(ctx context.Context, key K, patience time.Duration) (release func(), ok bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	mine := &holder{released: make(chan struct{})}
	mine.manners, _ = ctx.Value(mannersKey{}).(manners)
	for {
		held, taken := c.held.LoadOrStore(key, mine)
		if !taken {
			return func() {
				c.held.Delete(key)
				close(mine.released)
			}, true
		}
		other := held.(*holder)
		if other.giveWay != nil && !mine.patient {
			other.giveWay()
		}
		select {
		case <-other.released:
		case <-ctx.Done():
			return nil, false
		}
	}
}

func (c *claims[K]) taken(key K) bool {
	_, taken := c.held.Load(key)
	return taken
}
