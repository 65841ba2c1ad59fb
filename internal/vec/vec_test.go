package vec

import (
	"math"
	"math/rand/v2"
	"testing"
)

func random(rng *rand.Rand, rows, cols int) Matrix {
	m := NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(rng.NormFloat64())
	}
	return m
}

func exactDot(a, b []float32) (sum float64) {
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}

// checkKernels compares whichever kernels are in use with float64 arithmetic.
func checkKernels(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 100, 511, 512, 5000} {
		for _, shape := range [][2]int{{0, 3}, {1, 1}, {3, 9}, {4, 3}, {5, 2}, {9, 20}} {
			a, b := random(rng, shape[0], n), random(rng, shape[1], n)
			got := random(rng, a.Rows, b.Rows)
			MulT(got, a, b)
			for i := range a.Rows {
				for j := range b.Rows {
					want := exactDot(a.Row(i), b.Row(j))
					if d := Dot(a.Row(i), b.Row(j)); math.Abs(float64(d)-want) > 2e-3 {
						t.Fatalf("Dot of length %d = %v, want %v", n, d, want)
					}
					if math.Abs(float64(got.Row(i)[j])-want) > 2e-3 {
						t.Fatalf("MulT %v of length %d: [%d][%d] = %v, want %v", shape, n, i, j, got.Row(i)[j], want)
					}
				}
			}
		}
		x, before := random(rng, 1, n+1).Data, random(rng, 1, n+1).Data
		after := append([]float32(nil), before...)
		AddScaled(after[:n], 0.5, x)
		for i := range n {
			if want := before[i] + 0.5*x[i]; math.Abs(float64(after[i]-want)) > 1e-6 {
				t.Fatalf("AddScaled of length %d: [%d] = %v, want %v", n, i, after[i], want)
			}
		}
		if after[n] != before[n] {
			t.Fatalf("AddScaled of length %d wrote past the end", n)
		}
	}
}

func TestKernels(t *testing.T) { checkKernels(t) }

func TestMulTRefusesMismatchedShapes(t *testing.T) {
	short := Matrix{Rows: 4, Cols: 16, Data: make([]float32, 63)}
	for name, m := range map[string][3]Matrix{
		"lengths":    {NewMatrix(4, 3), NewMatrix(4, 16), NewMatrix(3, 8)},
		"small dst":  {NewMatrix(4, 2), NewMatrix(4, 16), NewMatrix(3, 16)},
		"short data": {NewMatrix(4, 3), short, NewMatrix(3, 16)},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			MulT(m[0], m[1], m[2])
		})
	}
}

func TestNormalize(t *testing.T) {
	v, zero := []float32{3, -4}, []float32{0, 0}
	Normalize(v)
	Normalize(zero)
	if math.Abs(float64(v[0])-0.6) > 1e-6 || math.Abs(float64(v[1])+0.8) > 1e-6 || zero[0] != 0 {
		t.Errorf("got %v and %v", v, zero)
	}
}

func BenchmarkDot(b *testing.B) {
	m := random(rand.New(rand.NewPCG(1, 2)), 2, 512)
	for b.Loop() {
		Dot(m.Row(0), m.Row(1))
	}
}

func BenchmarkMulT(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, dst := random(rng, 240, 1024), random(rng, 512, 1024), NewMatrix(240, 512)
	for b.Loop() {
		MulT(dst, x, y)
	}
	b.ReportMetric(2*240*512*1024*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}
