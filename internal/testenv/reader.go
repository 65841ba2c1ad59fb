package testenv

import (
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"keyprint/sensors/fprint"
	"keyprint/sensors/fprint/virtual"
)

// A Reader is one of libfprint's virtual readers, behind the real keyprint-reader.
type Reader struct {
	virtual.Reader
	Host *fprint.Host

	tb      testing.TB
	mu      sync.Mutex
	waiting []virtual.Touch
	sending sync.WaitGroup
}

var buildReader = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("flock", filepath.Join(Root(), "Makefile"), "make", "-C", Root(), "bin/"+fprint.Program).CombinedOutput()
})

// ReaderProgram builds keyprint-reader, and returns its path.
func ReaderProgram(tb testing.TB) string {
	tb.Helper()
	if out, err := buildReader(); err != nil {
		tb.Fatalf("make: %v\n%s", err, out)
	}
	return filepath.Join(Root(), "bin", fprint.Program)
}

// NewReader returns a reader that nobody touches yet.
func NewReader(tb testing.TB, driver virtual.Driver) *Reader {
	tb.Helper()
	r := &Reader{Driver: driver, Socket: filepath.Join(Dir(tb), "reader"), tb: tb}
	r.Host = fprint.New(ReaderProgram(tb), r.Env()...)
	tb.Cleanup(func() {
		r.Host.Stop()
		r.sending.Wait()
	})
	return r
}

// Queue replaces the touches that wait for a Prompt.
func (r *Reader) Queue(touches ...virtual.Touch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = touches
}

// Prompt starts the next touch, if one waits. Call it for each message to the user.
func (r *Reader) Prompt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) > 0 {
		touch := r.waiting[0]
		r.waiting = r.waiting[1:]
		r.sending.Go(func() { _, _ = r.Send(r.tb.Context(), touch) }) // a lost touch shows in the verdict
	}
}
