package pipeline

import (
	"io"
	"sync"

	"keyprint/models"
	"keyprint/models/finger"
	"keyprint/models/hand"
	"keyprint/models/onnx"
)

// A Library loads each set of networks once, when it is first needed.
type Library struct {
	Source onnx.Source

	shelves sync.Map // a name to its *shelf
	// lent is read-locked while an attempt uses what it has just taken from them.
	lent sync.RWMutex
}

type shelf struct {
	mu     sync.Mutex
	loaded any
}

// load keeps no failure, so fetching a missing model needs no restart.
func load[T any](l *Library, name string, open func(onnx.Source) (T, error)) (T, error) {
	entry, _ := l.shelves.LoadOrStore(name, new(shelf))
	s := entry.(*shelf)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded == nil {
		opened, err := open(l.Source)
		if err != nil {
			return opened, err
		}
		s.loaded = opened
	}
	return s.loaded.(T), nil
}

func (l *Library) hands() (*hand.Finder, error) { return load(l, RaisedHand, hand.Open) }

// Unload frees the networks, whitenings and working memory. An Attempt may be
// running, but nothing else that the library gave out may be used afterwards.
func (l *Library) Unload() {
	l.lent.Lock()
	defer l.lent.Unlock()
	models.Shrink()
	finger.Shrink()
	l.shelves.Range(func(name, entry any) bool {
		l.shelves.Delete(name)
		if closer, ok := entry.(*shelf).loaded.(io.Closer); ok {
			_ = closer.Close() // it only frees memory
		}
		return true
	})
}
