package daemon

import (
	"context"
	"sync"
	"time"
)

// claims gives each key to one holder at a time. The zero value is ready.
type claims[K comparable] struct {
	held sync.Map // K to a channel that is closed on release
}

// claim waits at most patience for the key.
func (c *claims[K]) claim(ctx context.Context, key K, patience time.Duration) (release func(), ok bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	mine := make(chan struct{})
	for {
		other, taken := c.held.LoadOrStore(key, mine)
		if !taken {
			return func() {
				c.held.Delete(key)
				close(mine)
			}, true
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, false
		}
	}
}

func (c *claims[K]) taken(key K) bool {
	_, taken := c.held.Load(key)
	return taken
}
