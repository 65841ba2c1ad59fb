package softbch

import (
	"keyprint/internal/vec"
	"keyprint/protect"
)

// core returns the lock behind any of its views.
func (l *lock) core() *lock { return l }

// Link compares the masked coordinates if the seeds are unknown. With them, it
// compares the magnitudes that each record expects of the other: the squares of
// one template's coordinates under two rotations correlate through the squares of
// the rotation between them. Records of unlike lengths are told apart at once.
func (l *lock) Link(other protect.Lock, keys bool) float32 {
	o := other.(interface{ core() *lock }).core()
	n := len(l.masked)
	switch {
	case len(o.masked) != n:
		return 0
	case !keys:
		return vec.Dot(l.masked, o.masked)
	}
	t := newTurner(n)
	defer t.wipe()
	var sum float32
	for first := 0; first < n; first += lanes {
		clear(t.turned)
		for lane := range min(lanes, n-first) {
			t.turned[first+lane][lane] = 1
		}
		o.turn.Undo(t.plain, t.turned)
		l.turn.Apply(t.turned, t.plain)
		var sums [2][lanes]float32
		energies(&sums, t.turned, l.contrast)
		for lane := range min(lanes, n-first) {
			sum += o.contrast[first+lane] * sums[1][lane]
		}
	}
	return sum / float32(n)
}
