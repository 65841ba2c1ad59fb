package daemon

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/models/onnx"
)

// ballast is never touched, so it takes no memory. It lets the heap grow by a
// quarter of its size more, without which every attempt waits for collections.
// A soft limit would do that too, but thrash on a large frame.
var ballast []byte //nolint:unused // only the collector looks at it

// GuardMemory keeps the process's memory small, out of core dumps, and away
// from debuggers that are not root's.
func GuardMemory() error {
	debug.SetGCPercent(25) // the heap is a few large arrays, which cost nothing to mark
	ballast = make([]byte, 12<<20)
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return fmt.Errorf("cannot turn core dumps off: %w", err)
	}
	// A core_pattern that is a pipe ignores the limit, and honours this.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot turn core dumps off: %w", err)
	}
	return nil
}

// A trimmer hands memory back to the system once the daemon is quiet. That
// also erases the copies of samples and keys that libraries left behind, since
// the unit's GODEBUG has the collector overwrite what it frees.
type trimmer struct {
	unload func()

	mu     sync.Mutex
	busy   int
	timers []*time.Timer
}

// Tidy has memory trimmed once the daemon is quiet. Whoever passes it a secret,
// or passes one on, calls this afterwards.
func (d *Daemon) Tidy() { d.trim.hold()() }

// hold keeps the models loaded until done is called.
func (t *trimmer) hold() (done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busy++
	for _, timer := range t.timers {
		timer.Stop()
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.busy--; t.busy == 0 {
			t.timers = []*time.Timer{time.AfterFunc(trimDelay, trim), time.AfterFunc(unloadDelay, t.unloadIfIdle)}
		}
	}
}

func (t *trimmer) unloadIfIdle() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.busy == 0 {
		t.unload()
		trim()
	}
}

func trim() {
	runtime.GC() // a sync.Pool lets go only at a second collection
	debug.FreeOSMemory()
	onnx.Trim()
}
