package lsh

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"keyprint/internal/vec"
	"keyprint/protect/internal/gate/gatetest"
)

func TestKeepsTheContract(t *testing.T) { gatetest.Contract(t, Scheme{}, Dimensions) }

func FuzzParse(f *testing.F) { gatetest.Fuzz(f, Scheme{}, Dimensions) }

func TestFrozenVector(t *testing.T) {
	helper, _, _ := gatetest.Enrol(t, Scheme{}, gatetest.Vector(1, Dimensions), 1)
	if got := fmt.Sprintf("%x", sha256.Sum256(helper)); got != "f330010abdff7d0f1e08a367c43918623cfae743348980e965035dfad4c2d265" {
		t.Errorf("the helper data changed: its hash is %s", got)
	}
}

// Under dense Gaussian matrices, two unit vectors' projections are independent
// Gaussian pairs whose correlation is their cosine. So that needs no matrix.
func gaussianCollisions(cosine float64, trials int) (rate float64) {
	random, a, b := rand.New(rand.NewPCG(1, 1)), make([]float64, choices), make([]float64, choices)
	for range trials {
		for i := range a {
			a[i] = random.NormFloat64()
			b[i] = cosine*a[i] + math.Sqrt(1-cosine*cosine)*random.NormFloat64()
		}
		if slices.Index(a, slices.Max(a)) == slices.Index(b, slices.Max(b)) {
			rate += 1 / float64(trials)
		}
	}
	return rate
}

func TestCollisionsFollowTheGaussianCurve(t *testing.T) {
	const keys = 24
	cosines := []float32{0, 0.2, 0.4, 0.6, 0.8, 0.95}
	// A lone spike is the hardest input for a structured projection.
	spike := make([]float32, Dimensions)
	spike[77] = 1
	rates, expected := make([]float64, len(cosines)), make([]float64, len(cosines))
	for k := range keys {
		template := spike
		if k%2 == 0 {
			template = gatetest.Vector(uint64(k), Dimensions)
		}
		_, _, keyed := gatetest.Enrol(t, Scheme{}, template, byte(k))
		l, rows := keyed.(*lock), vec.NewMatrix(len(cosines), Dimensions)
		for i, cosine := range cosines {
			copy(rows.Row(i), gatetest.Near(template, cosine, uint64(100+k)))
		}
		code, a, b := l.Code(rows), make([]float32, Dimensions), make([]float32, Dimensions)
		for i := range cosines {
			l.key.comb(a, template)
			l.key.comb(b, rows.Row(i))
			vec.Normalize(a)
			vec.Normalize(b)
			rates[i] += float64(l.Compare(code[i*hashes:][:hashes])) / keys
			expected[i] += float64(vec.Dot(a, b)) / keys
		}
	}
	for i, cosine := range expected {
		want := gaussianCollisions(cosine, keys*hashes)
		t.Logf("cosine %.3f: %.4f collide, and %.4f under Gaussians", cosine, rates[i], want)
		if math.Abs(rates[i]-want) > 4*math.Sqrt(2*want*(1-want)/(keys*hashes)) {
			t.Errorf("cosine %.3f: more than four deviations apart", cosine)
		}
	}
}

func TestCombHasNotchesOfTheStatedWidth(t *testing.T) {
	for first, order := range []float64{6, 8, 10, 12} {
		notch := 2 / order // of the Nyquist frequency
		for frequency, want := range map[float64]float64{notch: 0, notch + bandwidth/2: 0.5, 1.5 * notch: 1} {
			wave, out := make([]float32, Dimensions), make([]float32, Dimensions)
			for i := range wave {
				wave[i] = float32(math.Sin(math.Pi * frequency * float64(i)))
			}
			(&key{byte(first)}).comb(out, wave)
			if power := float64(vec.Dot(out, out) / vec.Dot(wave, wave)); math.Abs(power-want) > 0.01 {
				t.Errorf("order %v passes %.3f of the power at %.3f, not %v", order, power, frequency, want)
			}
		}
	}
}

func TestWipeLeavesNothing(t *testing.T) {
	template := gatetest.Vector(1, Dimensions)
	_, _, keyed := gatetest.Enrol(t, Scheme{}, template, 1)
	l := keyed.(*lock)
	code, estimate := l.code, l.guess()
	if cosine := vec.Dot(estimate, template); cosine < 0.5 {
		t.Errorf("the key and the code gave back a cosine of only %.2f", cosine)
	}
	l.Wipe()
	if slices.Max(code) != 0 || slices.Max(estimate) != 0 || l.key != (key{}) || len(bytes.Trim(l.message[:], "\x00")) > 0 {
		t.Error("a wiped lock still holds something")
	}
}
