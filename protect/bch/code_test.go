package bch

import (
	"bytes"
	"errors"
	"math/bits"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func mustNew(t interface{ Fatal(...any) }, n, k int) *Code {
	c, err := New(n, k)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// drawCode favours the primitive and extended lengths over the many shortened ones.
func drawCode(t *rapid.T, maxK int) (*Code, *rand.Rand) {
	n := rapid.OneOf(rapid.IntRange(MinLength, 600), rapid.SampledFrom([]int{4, 16, 63, 64, 127, 128, 511, 512})).Draw(t, "n")
	c := mustNew(t, n, rapid.IntRange(1, min(n-1, maxK)).Draw(t, "k"))
	return c, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
}

func randomBits(rng *rand.Rand, n int) []byte {
	b := make([]byte, (n+7)/8)
	for i := range n {
		xorBit(b, i, byte(rng.IntN(2)))
	}
	return b
}

func distance(a, b []byte) (d int) {
	for i := range a {
		d += bits.OnesCount8(a[i] ^ b[i])
	}
	return d
}

func damage(rng *rand.Rand, c *Code, message []byte, errors int) []byte {
	word := c.Encode(message)
	for _, i := range rng.Perm(c.N())[:errors] {
		xorBit(word, i, 1)
	}
	return word
}

func TestKnownCodes(t *testing.T) {
	for _, want := range []struct{ n, atLeast, k, t int }{
		{7, 4, 4, 1}, {15, 6, 7, 2}, {15, 1, 1, 7}, {15, 12, 15, 0}, {127, 22, 22, 23}, {128, 23, 29, 21},
		{255, 131, 131, 18}, {511, 32, 40, 95}, {512, 40, 40, 95}, {2047, 133, 133, 365}, {100, 86, 86, 2},
		{MaxLength, 65_500, 65_503, 2},
	} {
		if c := mustNew(t, want.n, want.atLeast); c.K() != want.k || c.T() != want.t {
			t.Errorf("got %v with t = %d, want %+v", c, c.T(), want)
		}
	}
	if g := mustNew(t, 15, 7).generator[0]; g != 0o721 {
		t.Errorf("BCH(15,7) has the generator %#o", g)
	}
	for _, bad := range [][2]int{{2, 1}, {-8, 1}, {MaxLength + 1, 1}, {16, 0}, {16, 16}, {15, 16}} {
		if _, err := New(bad[0], bad[1]); err == nil {
			t.Errorf("New%v succeeded", bad)
		}
	}
}

func TestDecodeCorrectsUpToT(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, rng := drawCode(t, 600)
		message := randomBits(rng, c.K())
		for _, n := range []int{0, rng.IntN(c.T() + 1), c.T()} {
			got, corrected, err := c.Decode(damage(rng, c, message, n))
			if err != nil || corrected != n || !bytes.Equal(got, message) {
				t.Fatalf("%v with %d errors: %x, %d, %v; want %x", c, n, got, corrected, err, message)
			}
		}
	})
}

func TestDecodeNeverStraysBeyondT(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, rng := drawCode(t, 600)
		word := damage(rng, c, randomBits(rng, c.K()), min(c.T()+1+rng.IntN(3), c.N()))
		got, corrected, err := c.Decode(word)
		if !errors.Is(err, ErrTooManyErrors) && (corrected > c.T() || distance(c.Encode(got), word) != corrected) {
			t.Fatalf("%v claims %d corrections at distance %d", c, corrected, distance(c.Encode(got), word))
		}
	})
}

func TestExtendedCodeDetectsOneMoreError(t *testing.T) {
	c, rng := mustNew(t, 16, 11), rand.New(rand.NewPCG(1, 0))
	for range 200 {
		if _, _, err := c.Decode(damage(rng, c, randomBits(rng, c.K()), 2)); !errors.Is(err, ErrTooManyErrors) {
			t.Fatal("two errors went unnoticed")
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		clear(cache.codes)
		mustNew(b, 512, 40).columns()
	}
}

func BenchmarkDecode(b *testing.B) {
	c, rng := mustNew(b, 512, 40), rand.New(rand.NewPCG(1, 0))
	word := damage(rng, c, randomBits(rng, c.K()), c.T())
	for b.Loop() {
		if _, _, err := c.Decode(word); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnExactCodeIsASubcode(t *testing.T) {
	for _, n := range []int{640, 896, 1024} {
		whole := mustNew(t, n, 64)
		exact, err := NewExact(n, 64)
		if err != nil || exact.K() != 64 && whole.K() != 65 {
			t.Fatalf("%v (%v) stands for %v", exact, err, whole)
		}
		word := exact.Encode([]byte("12345678\x00")[:(exact.K()+7)/8])
		if _, corrected, err := whole.Decode(word); err != nil || corrected != 0 {
			t.Errorf("a word of %v is none of %v", exact, whole)
		}
	}
}
