package fit

import (
	"math"
	"math/rand/v2"
	"testing"

	"keyprint/internal/vec"
	"keyprint/models"
)

// correlated draws random walks that start at 1.
func correlated(rng *rand.Rand, rows, cols int) vec.Matrix {
	m := vec.NewMatrix(rows, cols)
	for i := range rows {
		x := float32(1)
		for j := range cols {
			x += float32(rng.NormFloat64())
			m.Row(i)[j] = x
		}
	}
	return m
}

func moments(m vec.Matrix) *Moments {
	population := NewMoments(m.Cols)
	for i := range m.Rows {
		population.Add(m.Row(i))
	}
	return population
}

func apply(a vec.Affine, m vec.Matrix) vec.Matrix {
	out := vec.NewMatrix(m.Rows, a.Weights.Rows)
	a.Apply(out, m)
	return out
}

func checkWhite(t *testing.T, m vec.Matrix) {
	t.Helper()
	population := moments(m)
	covariance := population.covariance()
	for i, mean := range population.Mean() {
		covariance.SetSym(i, i, covariance.At(i, i)-1)
		for j := range m.Cols {
			if !(math.Abs(covariance.At(i, j)) < 0.15 || j > i) || !(math.Abs(float64(mean)) < 0.1) {
				t.Fatalf("coordinate %d has mean %v, and its covariance with %d is off by %v", i, mean, j, covariance.At(i, j))
			}
		}
	}
}

func TestWhitenHoldsOnFreshVectors(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	whitening, err := Whiten(moments(correlated(rng, 3000, 20)), 2, 12)
	if err != nil {
		t.Fatal(err)
	}
	checkWhite(t, apply(whitening, correlated(rng, 3000, 20)))
}

func TestWhitenRefusesTooLittleData(t *testing.T) {
	few := correlated(rand.New(rand.NewPCG(1, 1)), 5, 20)
	repeated := vec.NewMatrix(100, 20)
	for i := range repeated.Rows {
		copy(repeated.Row(i), few.Row(i%5))
	}
	for _, m := range []vec.Matrix{few, repeated} {
		if _, err := Whiten(moments(m), 0, 10); err == nil {
			t.Errorf("ten components from %d vectors of five kinds", m.Rows)
		}
	}
}

func TestSeparateDropsWhatLookAlikesShare(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	a, b := correlated(rng, 3000, 8), correlated(rng, 3000, 8)
	for i := range b.Rows {
		// The same first step, and independent ones after it.
		shift := a.Row(i)[0] - b.Row(i)[0]
		for j := range b.Cols {
			b.Row(i)[j] += shift
		}
	}
	whitening, err := Whiten(moments(a), 0, 8)
	if err != nil {
		t.Fatal(err)
	}
	narrow, err := Separate(whitening, apply(whitening, a), apply(whitening, b), 7)
	if err != nil {
		t.Fatal(err)
	}
	agreement := func(w vec.Affine) float32 { return vec.Dot(apply(w, a).Data, apply(w, b).Data) / 3000 }
	if before, after := agreement(whitening), agreement(narrow); before < 0.8 || after > 0.2 {
		t.Errorf("agreement %v before and %v after", before, after)
	}
	checkWhite(t, apply(narrow, b))
}

func TestWhitenessCountsDimensions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	m := vec.NewMatrix(200, 64)
	for i := range m.Rows {
		for j := range 32 {
			m.Row(i)[j] = float32(rng.NormFloat64())
		}
		vec.Normalize(m.Row(i))
	}
	if mean, dimensions := Whiteness(m); math.Abs(mean) > 0.005 || math.Abs(dimensions-32) > 1.5 {
		t.Errorf("mean cosine %v, %v dimensions", mean, dimensions)
	}
}

func TestTailIsSafeButNotWasteful(t *testing.T) {
	const deviation = 0.05
	for seed := range uint64(5) {
		rng, scores := rand.New(rand.NewPCG(seed, 1)), make([]float32, 50_000)
		for i := range scores {
			scores[i] = float32(deviation * rng.NormFloat64())
		}
		tail, err := Tail(scores)
		if err != nil {
			t.Fatal(err)
		}
		for _, enrolments := range []int{1, 10} {
			far := float64(enrolments) * math.Erfc(float64(tail.Threshold(enrolments))/deviation/math.Sqrt2) / 2
			if far > models.FAR || far < models.FAR/1e4 {
				t.Errorf("seed %d, %d enrolments: the true FAR is %.2g", seed, enrolments, far)
			}
		}
	}
	if _, err := Tail(make([]float32, 500)); err == nil {
		t.Error("a tail from 500 scores")
	}
}

func TestShrinkingLeavesNewSubjectsWhiter(t *testing.T) {
	const length = 32
	random := rand.New(rand.NewPCG(7, 7))
	subjects := func(count int) vec.Matrix {
		m := vec.NewMatrix(count, length)
		for i := range m.Data {
			m.Data[i] = float32(random.NormFloat64()) * (1 + float32(i%length)/length)
		}
		return m
	}
	few, fresh, moments := subjects(2*length), subjects(300), NewMoments(length)
	for i := range few.Rows {
		moments.Add(few.Row(i))
	}
	dimensions := func(share float64) float64 {
		moments.Shrink(share)
		whitening, err := Whiten(moments, 0, length)
		if err != nil {
			t.Fatal(err)
		}
		white := vec.NewMatrix(fresh.Rows, length)
		whitening.Apply(white, fresh)
		for i := range white.Rows {
			vec.Normalize(white.Row(i))
		}
		_, d := Whiteness(white)
		return d
	}
	if plain, shrunk := dimensions(0), dimensions(0.6); shrunk < 1.2*plain {
		t.Errorf("%.1f effective dimensions with shrinking, and %.1f without", shrunk, plain)
	}
}
