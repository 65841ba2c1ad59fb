package daemon

import (
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// ForbidDumps keeps the process's memory out of core dumps, and away from
// debuggers that are not root's.
func ForbidDumps() error {
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return fmt.Errorf("cannot turn core dumps off: %w", err)
	}
	// A core_pattern that is a pipe ignores the limit, and honours this.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot turn core dumps off: %w", err)
	}
	return nil
}

// A trimmer hands free pages back to the system once the daemon is quiet.
// That also discards copies of samples that libraries left behind.
type trimmer struct {
	mu    sync.Mutex
	busy  int
	timer *time.Timer
}

// hold puts the trim off until done is called.
func (t *trimmer) hold() (done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.busy++; t.timer != nil {
		t.timer.Stop()
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.busy--; t.busy == 0 {
			t.timer = time.AfterFunc(trimDelay, debug.FreeOSMemory)
		}
	}
}
