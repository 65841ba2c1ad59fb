package rs

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func random(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(rng.Uint32())
	}
	return b
}

func mustNew(t rapid.TB, n, k int) *Code {
	c, err := New(n, k)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDecodesWithinItsRadiusAndNoFurther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 255).Draw(t, "n")
		k := rapid.IntRange(1, n-1).Draw(t, "k")
		erasures := rapid.IntRange(0, n-k).Draw(t, "erasures")
		radius := (n - k - erasures) / 2
		errors := radius + 1 - rapid.IntRange(0, radius+1).Draw(t, "errors to spare")
		c, rng := mustNew(t, n, k), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		message, places := random(rng, k), rng.Perm(n)
		word := c.Encode(message)
		for _, i := range places[:erasures] {
			word[i] = byte(rng.Uint32())
		}
		for _, i := range places[erasures:][:errors] {
			word[i] ^= byte(1 + rng.IntN(255))
		}
		got, err := c.Decode(word, places[:erasures])
		if bytes.Equal(got, message) != (errors <= radius) {
			t.Fatalf("%d errors at radius %d gave %x (%v) for %x", errors, radius, got, err, message)
		}
		if err != nil {
			return
		}
		found, differing := c.Encode(got), 0
		for _, i := range places[erasures:] {
			if found[i] != word[i] {
				differing++
			}
		}
		if differing > radius {
			t.Fatalf("the decoded word is %d symbols away, beyond the radius %d", differing, radius)
		}
	})
}

func TestNewRefusesImpossibleCodes(t *testing.T) {
	for _, size := range [][2]int{{256, 10}, {10, 10}, {10, 0}, {-1, -2}} {
		if _, err := New(size[0], size[1]); err == nil {
			t.Errorf("New%v succeeded", size)
		}
	}
}

// The next two tests are why docs/deep-hash.md departs from its paper, whose best code this is.
const paperN, paperK, paperRadius = 96, 13, 41

func TestARandomWordDoesNotDecode(t *testing.T) {
	ball, shell := 1.0, 1.0
	for e := 1.0; e <= paperRadius; e++ {
		shell *= 255 * (paperN - e + 1) / e
		ball += shell
	}
	if share := math.Log2(ball) - 8*(paperN-paperK); math.Round(share) != -245 {
		t.Errorf("2^%.1f of all words decode, not 2^-245", share)
	}
	c, rng := mustNew(t, paperN, paperK), rand.New(rand.NewPCG(1, 0))
	for range 500 {
		if message, err := c.Decode(random(rng, paperN), nil); err == nil {
			t.Fatalf("a random word decoded to %x", message)
		}
	}
}

func TestItCorrectsSymbolsNotBits(t *testing.T) {
	c, rng := mustNew(t, paperN, paperK), rand.New(rand.NewPCG(2, 0))
	// The paper counts on 332 wrong bits.
	for _, tc := range []struct{ bits, decoded int }{{paperRadius, 200}, {80, 0}, {332, 0}} {
		decoded := 0
		for range 200 {
			word := c.Encode(random(rng, paperK))
			for _, i := range rng.Perm(8 * paperN)[:tc.bits] {
				word[i/8] ^= 1 << (i % 8)
			}
			if _, err := c.Decode(word, nil); err == nil {
				decoded++
			}
		}
		if decoded != tc.decoded {
			t.Errorf("%d of 200 words with %d wrong bits decoded, want %d", decoded, tc.bits, tc.decoded)
		}
	}
}
