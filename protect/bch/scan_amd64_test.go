//go:build !purego

package bch

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestScanTwinsAgree(t *testing.T) {
	for _, twin := range []struct {
		name      string
		available bool
		scan      func(xs, ys []uint64, q *query) int
	}{{"AVX2", hasAVX2, scanAVX2}, {"AVX-512", hasAVX512, scanAVX512}} {
		t.Run(twin.name, func(t *testing.T) {
			if !twin.available {
				t.Skip("this processor lacks it")
			}
			rapid.Check(t, func(t *rapid.T) {
				rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
				n := rng.IntN(200)
				xs, ys := make([]uint64, n+scanOverrun), make([]uint64, n+scanOverrun)
				q := query{x: rng.Uint64(), y: rng.Uint64(), scaleX: headScale, scaleY: rng.Uint64N(headScale + 1)}
				q.limit = (q.scaleX + q.scaleY) * (22 + rng.Uint64N(12))
				for i := range xs {
					if xs[i], ys[i] = rng.Uint64(), rng.Uint64(); rng.IntN(8) == 0 {
						xs[i], ys[i] = ^q.x, ^q.y // the highest count
					}
				}
				for from := range n + 1 {
					if got, want := min(twin.scan(xs[from:n], ys[from:n], &q), n-from), scanPortable(xs[from:n], ys[from:n], &q); got != want {
						t.Fatalf("from %d of %d: got %d, want %d", from, n, got, want)
					}
				}
			})
		})
	}
}
