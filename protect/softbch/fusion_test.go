package softbch

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/internal/vec"
)

func fuseTwo(tb testing.TB, seed byte) (templates [][]float32, helper, message []byte) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	templates = [][]float32{gaussians(random, 1, 127).Data, gaussians(random, 1, 16*BlockSize).Data}
	helper, message, err := Fuse([]Scheme{{}, {Blocks: true}}, templates, 64, rand.NewChaCha8([32]byte{seed}))
	testenv.Must(tb, err)
	return templates, helper, message
}

func TestAWeakPartIsCarried(t *testing.T) {
	for seed := range byte(5) {
		templates, helper, message := fuseTwo(t, seed)
		f, err := ParseFused(helper, 2)
		testenv.Must(t, err)
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		for cosines, want := range map[[2]float64]bool{{0.85, 0.35}: true, {0.1, 0.65}: true, {0, 0.65}: true, {0, 0.3}: false, {0.1, 0.1}: false} {
			candidates := make([]vec.Matrix, 2)
			for i, cosine := range cosines {
				if cosine > 0 {
					candidates[i] = gaussians(random, 9, len(templates[i]))
					vec.AddScaled(candidates[i].Row(4), float32(cosine/math.Sqrt(1-cosine*cosine)), templates[i])
					for row := range 9 {
						vec.Normalize(candidates[i].Row(row))
					}
				}
			}
			got := f.Whole().Hurried(0.1).Release(f.Combine(candidates, []float32{0.5, 0.3}), 0, func(m []byte) bool { return bytes.Equal(m, message) })
			if (got != nil) != want {
				t.Errorf("seed %d, cosines %v: opened is %v", seed, cosines, got != nil)
			}
			if found := f.Cosines(candidates, message)[1]; math.Abs(float64(found)-cosines[1]) > 0.12 {
				t.Errorf("seed %d: the second cosine is %.2f, not about %.2f", seed, found, cosines[1])
			}
		}
	}
}

func FuzzParseFused(f *testing.F) {
	_, helper, _ := fuseTwo(f, 1)
	for _, seed := range [][]byte{helper, helper[:len(helper)-1], helper[:helperSize(127)], append(bytes.Clone(helper), helper...), nil} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, helper []byte) {
		if fused, err := ParseFused(helper, 2); err == nil {
			defer fused.Wipe()
			none := fused.Combine(make([]vec.Matrix, 2), []float32{0.5, 0.3})
			testenv.Equal(t, "no sample opens it", fused.Whole().Release(none, 0, func([]byte) bool { return true }) == nil, true)
		}
	})
}

// Every release must open this fused helper data, whose code sheds spare message bits.
func TestFusedVector(t *testing.T) {
	f, err := ParseFused(unhex(t, "01600012003925f6f99884657ab90ec662c51c6b36f7d3a41c04005481601b8b4018020451541428768049202601afe8dd99"+
		"e08a213e2642ee024000120025a71a59ca8e825afa5485de7e7e2e8b1408602260e2748988409554c458806e4ee99f9f6ed87aa6"), 2)
	testenv.Must(t, err)
	both := vec.NewMatrix(1, 160)
	for i := range both.Data {
		both.Data[i] = float32(i*i%17 - 8)
	}
	testenv.Equal(t, "message bits", f.whole.code.K(), 18)
	testenv.Equal(t, "message", hex.EncodeToString(f.Whole().Release(both, 0.95, func([]byte) bool { return true })), "535f02")
}
