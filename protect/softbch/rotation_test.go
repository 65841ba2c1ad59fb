package softbch

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"keyprint/protect/internal/rotation"
)

func (s simulation) batch(n int) batch {
	b := make(batch, n)
	for i := range b {
		for l := range lanes {
			b[i][l] = float32(s.NormFloat64())
		}
	}
	return b
}

func (s simulation) rotation(n int) rotation.Rotation {
	seed := make([]byte, seedSize)
	_, _ = s.Read(seed)
	return newRotation(seed, n, n)
}

func TestRotationIsOrthonormal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := simulate(rapid.Uint64().Draw(t, "seed")), drawDimension(t)
		r, plain, turned, back := s.rotation(n), s.batch(n), make(batch, n), make(batch, n)
		r.Apply(turned, slices.Clone(plain))
		for l := range lanes {
			var change float64
			for i := range n {
				change += float64(plain[i][0]*plain[i][l] - turned[i][0]*turned[i][l])
			}
			if math.Abs(change) > 1e-5*float64(n) {
				t.Fatalf("an inner product changed by %v", change)
			}
		}
		r.Undo(back, turned)
		for i := range n {
			if math.Abs(float64(back[i][3]-plain[i][3])) > 1e-4 {
				t.Fatalf("coordinate %d came back as %v, not %v", i, back[i][3], plain[i][3])
			}
		}
	})
}

// An axis is the hardest vector to mix. Its image should have a Gaussian's
// fourth moment, 3.
func TestRotationMixes(t *testing.T) {
	s := simulate(1)
	for _, n := range []int{100, 127, 128, 129, 511, 512, 513} {
		r, turned, moment := s.rotation(n), make(batch, n), 0.0
		for first := 0; first < n; first += lanes {
			axes := make(batch, n)
			for l := range min(lanes, n-first) {
				axes[first+l][l] = 1
			}
			r.Apply(turned, axes)
			for _, row := range turned {
				for _, x := range row {
					moment += float64(x * x * x * x)
				}
			}
		}
		if moment > 3.6 {
			t.Errorf("%d dimensions: the fourth moment is %.2f", n, moment)
		}
	}
}

func TestKernelTwinsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := simulate(rapid.Uint64().Draw(t, "seed")), drawDimension(t)
		src := s.batch(n)
		var gotSums, wantSums [2][lanes]float32
		weights := s.unit(n)
		energies(&gotSums, src, weights)
		energiesPortable(&wantSums, src, weights)
		if gotSums != wantSums {
			t.Fatal("the kernels differ")
		}
	})
}

func forgets(r *rotation.Rotation, n int) bool {
	turned := make(batch, n)
	r.Apply(turned, simulate(1).batch(n))
	return slices.Equal(turned, make(batch, n))
}
