package bch

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var noFloor = float32(math.Inf(-1))

// transmit sends a codeword as ±1 through Gaussian noise.
func transmit(rng *rand.Rand, c *Code, message []byte, noise float64) []float32 {
	word, soft := c.Encode(message), make([]float32, c.N())
	for i := range soft {
		soft[i] = 1 - 2*float32(bit(word, i)) + float32(noise*rng.NormFloat64())
	}
	return soft
}

func score(c *Code, message []byte, soft []float32) (sum float32) {
	word := c.Encode(message)
	for i, x := range soft {
		sum += x * (1 - 2*float32(bit(word, i)))
	}
	return sum
}

func TestSearchFindsTheMessageAndScoresTruly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, rng := drawCode(t, 150)
		message := randomBits(rng, c.K())
		soft := transmit(rng, c, message, 0.15)
		list := c.NewShortlist(5, noFloor)
		c.NewSoftDecoder().Search(soft, 0, 2000, list)
		guesses := list.Guesses()
		if len(guesses) == 0 || !bytes.Equal(guesses[0].Message, message) {
			t.Fatalf("%v: got %v, want %v first", c, guesses, message)
		}
		for i, g := range guesses {
			if want := score(c, g.Message, soft); math.Abs(float64(g.Score-want)) > 0.01 || i > 0 && g.Score > guesses[i-1].Score {
				t.Fatalf("%v: guess %d of %v should score %v, in falling order", c, i, guesses, want)
			}
		}
	})
}

func TestSearchAtHighRate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	c := mustNew(t, 511, 450)
	message := randomBits(rng, c.K())
	soft := transmit(rng, c, message, 0.1)
	for _, i := range rng.Perm(c.N())[:2*c.T()] {
		soft[i] *= -0.1
	}
	list := c.NewShortlist(1, 0)
	c.NewSoftDecoder().Search(soft, 0, 1000, list)
	if g := list.Guesses(); len(g) != 1 || !bytes.Equal(g[0].Message, message) {
		t.Fatal("twice T weak errors were not corrected")
	}
}

// Stretches of a search must join up with no gap, wherever they are cut.
func TestStretchesReachEveryCodeword(t *testing.T) {
	c := mustNew(t, 63, 10)
	d := c.NewSoftDecoder()
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 0))
		soft, list := transmit(rng, c, randomBits(rng, c.K()), 2), c.NewShortlist(1<<c.K()+1, noFloor)
		for from := 0; from < 1<<c.K(); {
			to := from + 1 + rng.IntN(400)
			d.Search(soft, from, to, list)
			from = to
		}
		if got := len(list.Guesses()); got != 1<<c.K() {
			t.Fatalf("seed %d: reached %d of %d codewords", seed, got, 1<<c.K())
		}
	}
}

// The sieve is statistical, so it may lose the best codeword, but seldom.
func TestFullSearchIsNearlyMaximumLikelihood(t *testing.T) {
	const trials = 200
	c, rng := mustNew(t, 256, 9), rand.New(rand.NewPCG(1, 0))
	var signs [][]float32
	for m := range 1 << c.K() {
		signs = append(signs, transmit(rng, c, []byte{byte(m), byte(m >> 8)}, 0))
	}
	d, missed := c.NewSoftDecoder(), 0
	for range trials {
		soft, best := transmit(rng, c, randomBits(rng, c.K()), 8), noFloor
		for _, word := range signs {
			var sum float32
			for i, x := range soft {
				sum += x * word[i]
			}
			best = max(best, sum)
		}
		list := c.NewShortlist(1, noFloor)
		d.Search(soft, 0, 1<<c.K(), list)
		if list.Guesses()[0].Score < best-0.01 {
			missed++
		}
	}
	if missed > trials/50 {
		t.Fatalf("missed the best codeword in %d of %d trials", missed, trials)
	}
}

func TestSearchSurvivesOddInput(t *testing.T) {
	c := mustNew(t, 512, 40)
	d := c.NewSoftDecoder()
	for _, x := range []float64{0, math.NaN(), math.Inf(1), math.MaxFloat32} {
		list := c.NewShortlist(1, noFloor)
		d.Search(slices.Repeat([]float32{float32(x)}, c.N()), 0, 1000, list)
		if len(list.Guesses()) != 0 {
			t.Errorf("found a codeword in a word of %v", x)
		}
	}
	// Nearly every pattern ties here, so only the bound on survivors ends the search.
	soft, list := make([]float32, c.N()), c.NewShortlist(4, 0)
	soft[7] = -1
	d.Search(soft, 0, 1_000_000, list)
	if g := list.Guesses(); len(g) != 4 || g[3].Score != 1 || d.survivors != 0 {
		t.Errorf("got %v with %d survivors to spare", g, d.survivors)
	}
}

func TestShortlistKeepsTheBestDistinctGuesses(t *testing.T) {
	list := mustNew(t, 15, 7).NewShortlist(3, 1)
	for _, g := range [][2]float32{{1, 0.5}, {2, 2}, {3, 5}, {2, 6}, {4, 3}, {5, 4}, {3, 4.5}, {6, float32(math.NaN())}} {
		list.Add(Guess{[]byte{byte(g[0])}, g[1]})
	}
	want := []Guess{{[]byte{2}, 6}, {[]byte{3}, 5}, {[]byte{5}, 4}}
	held := list.Guesses()
	if !slices.EqualFunc(held, want, func(a, b Guess) bool { return a.Score == b.Score && a.Message[0] == b.Message[0] }) {
		t.Fatalf("got %v, want %v", held, want)
	}
	if list.Wipe(); len(list.Guesses()) != 0 || held[0].Message[0] != 0 {
		t.Fatal("Wipe left a guess")
	}
}

func TestWipeLeavesNothing(t *testing.T) {
	c, rng := mustNew(t, 128, 22), rand.New(rand.NewPCG(1, 0))
	d := c.NewSoftDecoder()
	d.Search(transmit(rng, c, randomBits(rng, c.K()), 1), 0, 50_000, c.NewShortlist(2, 0))
	d.Wipe()
	left := slices.Concat(d.basis.rows, d.basis.start, d.basis.block[:], d.base, d.errors, d.patterns.heads[maxDepth][0])
	if slices.Max(left) != 0 || slices.Max(d.basis.weights) != 0 || slices.Max(d.message) != 0 || slices.Max(d.basis.order) != 0 {
		t.Fatal("the decoder still holds part of the word")
	}
}

func BenchmarkSearch(b *testing.B) {
	c, rng := mustNew(b, 512, 40), rand.New(rand.NewPCG(1, 0))
	soft := make([]float32, c.N())
	for i := range soft {
		soft[i] = float32(rng.NormFloat64() * rng.NormFloat64() / 512)
	}
	for _, size := range []struct {
		name     string
		patterns int
	}{{"0", 0}, {"10k", 10_000}, {"10M", 10_000_000}} {
		b.Run(size.name, func(b *testing.B) {
			d, list := c.NewSoftDecoder(), c.NewShortlist(64, 0.25)
			for b.Loop() {
				list.Wipe()
				d.Search(soft, 0, size.patterns, list)
			}
		})
	}
}

func TestEveryTableEntryNamesItsTopPivot(t *testing.T) {
	for _, k := range []int{3, 22, 56, 64, 199, 1000} {
		p := newPatterns(k)
		for d := 1; d <= p.depth; d++ {
			for j := range k {
				for i := p.choose[d][j]; i < p.choose[d][j+1]; i++ {
					if pivot, rest := p.top(d, i); pivot != j || rest != i-p.choose[d][j] {
						t.Fatalf("k %d, table %d, entry %d: pivot %d and entry %d, want pivot %d", k, d, i, pivot, rest, j)
					}
				}
			}
		}
	}
}
