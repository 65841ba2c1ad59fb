package gf

import (
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawField(t *rapid.T) (*Field, int) {
	m := rapid.IntRange(MinDegree, MaxDegree).Draw(t, "m")
	f, err := New(m)
	if err != nil {
		t.Fatal(err)
	}
	return f, m
}

func TestAlphaGeneratesEveryField(t *testing.T) {
	for m := MinDegree; m <= MaxDegree; m++ {
		f, err := New(m)
		if err != nil || f.Order() != 1<<m-1 {
			t.Fatalf("GF(2^%d): %v", m, err)
		}
		for i := range f.Order() {
			if f.Log(f.Exp(i)) != i || f.Mul(f.Exp(i), f.Exp(-i)) != 1 {
				t.Fatalf("GF(2^%d): α^%d repeats or has no inverse", m, i)
			}
		}
	}
	for _, m := range []int{-1, 0, 1, 17} {
		if _, err := New(m); err == nil {
			t.Errorf("New(%d) succeeded", m)
		}
	}
}

func TestMulAgreesWithLongMultiplication(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, m := drawField(t)
		a, b := rapid.IntRange(0, f.Order()).Draw(t, "a"), rapid.IntRange(0, f.Order()).Draw(t, "b")
		want := 0
		for i := m - 1; i >= 0; i-- {
			if want <<= 1; want > f.Order() {
				want ^= primitive[m]
			}
			want ^= a * (b >> i & 1)
		}
		got := f.Mul(Element(a), Element(b))
		if got != Element(want) || b != 0 && f.Div(got, Element(b)) != Element(a) {
			t.Fatalf("%d·%d = %d, want %d, and division must undo it", a, b, got, want)
		}
	})
}

func TestMinimalHasTheConjugatesAsRoots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, _ := drawField(t)
		i := rapid.IntRange(0, f.Order()-1).Draw(t, "i")
		packed := f.Minimal(i)
		p := make(Poly, bits.Len32(packed))
		for j := range p {
			p[j] = Element(packed >> j & 1)
		}
		roots := map[Element]bool{}
		for x := f.Exp(i); !roots[x]; x = f.Mul(x, x) {
			roots[x] = true
			if f.Eval(p, x) != 0 {
				t.Fatalf("%d is no root of %#x", x, packed)
			}
		}
		if len(p)-1 != len(roots) {
			t.Fatalf("%#x is not minimal for %d roots", packed, len(roots))
		}
	})
}

func TestLocatorFindsSymbolErrors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, _ := drawField(t)
		n := min(f.Order(), 300)
		wrong := rapid.SliceOfNDistinct(rapid.IntRange(0, n-1), 0, min(n/2, 12), rapid.ID).Draw(t, "wrong")
		errors := make(Poly, n)
		for _, i := range wrong {
			errors[i] = Element(rapid.IntRange(1, f.Order()).Draw(t, "value"))
		}
		syndromes := make([]Element, 2*len(wrong)+rapid.IntRange(0, 3).Draw(t, "spare"))
		for j := range syndromes {
			syndromes[j] = f.Eval(errors, f.Exp(j+1))
		}
		slices.Sort(wrong)
		if got := f.Locate(f.Locator(syndromes), n); !slices.Equal(got, wrong) {
			t.Fatalf("found %v, want %v", got, wrong)
		}
	})
}
