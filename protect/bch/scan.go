package bch

import "math/bits"

// scanOverrun is how many entries past the end of its slices scan may read.
const scanOverrun = 16

// A query asks for an entry i whose count,
// scaleX·popcount(xs[i]^x) + scaleY·popcount(ys[i]^y), is at most limit.
// The scales are at most headScale, so that a byte can hold a byte's count.
type query struct{ x, y, scaleX, scaleY, limit uint64 }

// scanPortable returns the first entry that meets q. If none does, it returns
// len(xs); its twins in assembly may return more.
func scanPortable(xs, ys []uint64, q *query) int {
	x, y, scaleX, scaleY, limit := q.x, q.y, q.scaleX, q.scaleY, q.limit
	ys = ys[:len(xs)]
	for i := range xs {
		if scaleX*uint64(bits.OnesCount64(xs[i]^x))+scaleY*uint64(bits.OnesCount64(ys[i]^y)) <= limit {
			return i
		}
	}
	return len(xs)
}
