// Package fprint is the fingerprint readers that libfprint drives. libfprint
// runs in a child process, which starts when a reader is needed and goes when
// none is, so nothing here links it. A reader is claimed only from Open to Close.
package fprint

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/internal/layout"
	"keyprint/sensors"
)

// Program is the child's name.
const Program = "keyprint-reader"

// Limits and timers. None was measured on real hardware.
const (
	answerLimit = 10 * time.Second       // for anything that waits for no finger
	closeLimit  = 2 * time.Second        // for a driver to stop, before it is killed
	idleLimit   = 15 * time.Second       // of quiet, before the child goes
	sleepPace   = 250 * time.Millisecond // between looks for a suspend
)

// A Host runs libfprint. It is safe for concurrent use, and nil has no readers.
type Host struct {
	program string
	env     []string
	// world changes when a device is plugged in or out, and slept grows with each suspend.
	world func() string
	slept func() time.Duration

	mu      sync.Mutex
	current *process
}

// New returns a host that gives the program just that environment. It starts nothing.
func New(program string, env ...string) *Host {
	return &Host{program: program, env: env, world: deviceNodes, slept: timeAsleep}
}

// Installed returns the host whose program lies beside this one.
func Installed() *Host {
	program, _ := layout.Part(Program) // starting it says that it is missing
	return New(program, slices.DeleteFunc(os.Environ(), func(v string) bool {
		return !strings.HasPrefix(v, "FP_VIRTUAL_") && !strings.HasPrefix(v, "FP_DRIVERS_")
	})...)
}

// deviceNodes stands in for udev's events, which do not reach the daemon's network namespace.
func deviceNodes() string {
	var nodes []string
	for _, pattern := range []string{"/dev/bus/usb/*/*", "/dev/spidev*", "/dev/hidraw*"} {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		nodes = append(nodes, found...)
	}
	return strings.Join(nodes, " ")
}

func timeAsleep() time.Duration {
	var awake, all unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &awake) // Linux has both clocks
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &all)
	return time.Duration(all.Nano() - awake.Nano())
}

// sleptSince leaves room for the time between timeAsleep's two readings.
func (h *Host) sleptSince(p *process) bool { return h.slept()-p.slept > time.Second }

// List asks libfprint what is plugged in. The error may be ErrNoLibrary, and
// may come with readers if another could not be used.
func (h *Host) List(ctx context.Context, allowVirtual bool) (readers []sensors.Sensor, err error) {
	if h == nil {
		return nil, nil
	}
	p, err := h.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer h.release(p)
	for _, d := range p.devices {
		// Two of one make may share an ID, and only the first can then be opened.
		if r := h.reader(d.info, allowVirtual); r.refusal() == nil && p.find(d.info.ID) == d {
			readers = append(readers, r)
		}
	}
	return readers, p.ignored
}

// Pinned returns those of the IDs' sensors that are libfprint's, without asking
// it, so that a slow driver holds no other sensor up. Until one is opened, its
// Info has only the kind and the ID.
func (h *Host) Pinned(ids []string, allowVirtual bool) (readers []sensors.Sensor) {
	for i, id := range ids {
		if h != nil && Owns(id) && slices.Index(ids, id) == i {
			readers = append(readers, h.reader(sensors.Info{Kind: sensors.Finger, ID: id}, allowVirtual))
		}
	}
	return readers
}

// acquire returns a process that has listed the readers as they are now.
func (h *Host) acquire(ctx context.Context) (*process, error) {
	p, err := h.running()
	if err != nil {
		return nil, err
	}
	select {
	case <-p.listed:
		return p, nil
	case <-p.life.Done():
		err = context.Cause(p.life)
	case <-ctx.Done():
		err = fmt.Errorf("libfprint has not yet found the fingerprint readers: %w", ctx.Err())
	}
	h.release(p)
	return nil, err
}

func (h *Host) running() (*process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p, world := h.current, h.world()
	// A second listing would reset a reader that is in use.
	outdated := p != nil && p.users == 0 && (p.world != world || p.incomplete())
	if p != nil && (outdated || h.sleptSince(p) || p.life.Err() != nil) {
		p.kill(errSlept)
		p = nil
	}
	if p == nil {
		var err error
		if p, err = start(h.program, h.env); err != nil {
			return nil, err
		}
		h.current, p.world, p.slept = p, world, h.slept()
	}
	if p.users++; p.idle != nil {
		p.idle.Stop()
	}
	return p, nil
}

func (h *Host) release(p *process) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p.users--; p.users > 0 {
		return
	}
	p.idle = time.AfterFunc(idleLimit, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if p.users == 0 {
			h.end(p, errStopped)
		}
	})
}

// end needs the lock.
func (h *Host) end(p *process, cause error) {
	if p.kill(cause); h.current == p {
		h.current = nil
	}
}

// Stop ends the child, and whatever uses it. The next request starts another.
func (h *Host) Stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.current != nil {
		h.end(h.current, errStopped)
	}
}

func (p *process) find(id string) *device {
	if i := slices.IndexFunc(p.devices, func(d *device) bool { return d.info.ID == id }); i >= 0 {
		return p.devices[i]
	}
	return nil
}
