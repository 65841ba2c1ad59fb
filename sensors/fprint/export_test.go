package fprint

import "time"

// Pretend replaces the host's view of the machine.
func (h *Host) Pretend(world func() string, slept func() time.Duration) {
	h.world, h.slept = world, slept
}

// PID is the child's, or 0 if there is none.
func (h *Host) PID() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.current == nil {
		return 0
	}
	return h.current.cmd.Process.Pid
}

var Explain = explain
