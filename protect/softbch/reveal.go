package softbch

import (
	"slices"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/bch"
)

// Reveal spells out what the holder of a lock of this scheme knows, for those who
// measure that: the rotation, whose rows are the turned coordinates; the turned
// template at unit length, negated wherever the codeword has a 1; and the code.
func Reveal(parsed protect.Lock) (turn vec.Matrix, masked []float32, code *bch.Code) {
	l := parsed.(interface{ core() *lock }).core()
	n := len(l.masked)
	turn = vec.NewMatrix(n, n)
	t := newTurner(n)
	for first := 0; first < n; first += lanes {
		clear(t.plain)
		for lane := range min(lanes, n-first) {
			t.plain[first+lane][lane] = 1
		}
		l.turn.Apply(t.turned, t.plain)
		for i := range n {
			copy(turn.Row(i)[first:], t.turned[i][:])
		}
	}
	return turn, slices.Clone(l.masked), l.code
}
