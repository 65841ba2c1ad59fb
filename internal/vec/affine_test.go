package vec

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAffineSurvivesPacking(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	a := Affine{Weights: random(rng, 6, 40), Offset: random(rng, 1, 6).Data}
	clear(a.Weights.Row(2))
	packed := a.Pack()
	b, err := UnpackAffine(packed)
	if err != nil {
		t.Fatal(err)
	}
	x, got := random(rng, 5, 40), NewMatrix(5, 6)
	b.Apply(got, x)
	for i := range x.Rows {
		for j, y := range got.Row(i) {
			if want := exactDot(x.Row(i), a.Weights.Row(j)) + float64(a.Offset[j]); !(math.Abs(float64(y)-want) < 0.15) {
				t.Errorf("[%d][%d] = %v, want %v", i, j, y, want)
			}
		}
	}
	for n := range packed {
		if _, err := UnpackAffine(packed[:n]); err == nil {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
}

func TestTransposedAndNearest(t *testing.T) {
	m := Matrix{Rows: 2, Cols: 3, Data: []float32{-3, -1, -2, 0, 0, 9}}.Transposed()
	if row, product := m.Nearest([]float32{1, 0}); m.Rows != 3 || row != 1 || product != -1 {
		t.Errorf("%v: row %d, product %v", m, row, product)
	}
}
