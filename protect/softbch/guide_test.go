package softbch

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/protect"
)

func gaussians(random *rand.Rand, rows, cols int) vec.Matrix {
	m := vec.NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(random.NormFloat64())
	}
	return m
}

func bindBlocks(t *testing.T, seed byte, template []float32) (protect.Guide, []byte) {
	helper, message, err := Scheme{Blocks: true}.Bind(template, 64, rand.NewChaCha8([32]byte{seed}))
	testenv.Must(t, err)
	l, err := Scheme{}.Parse(helper)
	testenv.Must(t, err)
	return l.(protect.Guide), message
}

func TestHiddenBlocksSpoilOnlyThemselves(t *testing.T) {
	for seed := range byte(10) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		template := gaussians(random, 1, 40*BlockSize)
		g, message := bindBlocks(t, seed, template.Data)
		right := func(m []byte) bool { return bytes.Equal(m, message) }
		// A sixth of the blocks is a cosine of 0.4, at which the first round fails for a whole rotation.
		clear(template.Data[7*BlockSize:])
		testenv.Equal(t, "a sixth of the template opens", g.Hurried(0).Release(template, 0.3, right) != nil, true)
		testenv.Equal(t, "it opens below the threshold", g.Release(template, 0.5, right) != nil, false)
	}
}

func TestAGuideKnowsItsBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	template := gaussians(random, 40, BlockSize)
	g, _ := bindBlocks(t, 1, template.Data)
	found := 0
	for block := range template.Rows {
		readings, support := gaussians(random, 10, BlockSize), make([]float32, 10)
		for i, x := range template.Row(block) {
			readings.Row(3)[i] = 0.9*x + 0.436*readings.Row(3)[i]
		}
		if g.Support(block, readings, support); slices.Max(support) == support[3] {
			found++
		}
	}
	if found < 36 {
		t.Errorf("the right reading was the best in %d of 40 blocks", found)
	}
}

func TestBlocksMustBeWhole(t *testing.T) {
	_, _, err := Scheme{Blocks: true}.Bind(gaussians(rand.New(rand.NewPCG(1, 0)), 1, 100).Data, 20, rand.NewChaCha8([32]byte{}))
	testenv.Says(t, err, "blocks of 32")
}

// Every release must open this helper data of version 2.
func TestBlockVector(t *testing.T) {
	helper, _ := hex.DecodeString("0240001000503a3668713392bf64f5d42d4c12f2b5089500c2247452ad12c9c0b0c04408869809e54105105a89")
	l, err := Scheme{}.Parse(helper)
	testenv.Must(t, err)
	template := vec.NewMatrix(1, 2*BlockSize)
	for i := range template.Data {
		template.Data[i] = float32(i*i%17 - 8)
	}
	testenv.Equal(t, "message", hex.EncodeToString(l.Release(template, 0.95, func([]byte) bool { return true })), "ddac")
}
