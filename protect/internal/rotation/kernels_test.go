package rotation

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestKernelTwinsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, seed := rapid.IntRange(1, 4096).Draw(t, "n"), rapid.Byte().Draw(t, "seed")
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		r, src, got, want := New("test", []byte{seed}, n, n), make(Batch, n), make(Batch, n), make(Batch, n)
		for i := range n * Lanes {
			src[i/Lanes][i%Lanes] = float32(random.NormFloat64())
		}
		permute(got, src, r.rounds[0])
		permutePortable(want, src, r.rounds[0])
		for start, size := range r.transforms {
			hadamard(got[start : start+size])
			hadamardPortable(want[start : start+size])
		}
		if !slices.Equal(got, want) {
			t.Fatal("the kernels differ")
		}
	})
}
