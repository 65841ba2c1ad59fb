package softbch

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"keyprint/internal/vec"
	"keyprint/protect"
)

func single(v []float32) vec.Matrix { return vec.Matrix{Rows: 1, Cols: len(v), Data: v} }

func acceptAny([]byte) bool { return true }

// A vector is an entry of testdata/vectors.json, which must never change.
type vector struct {
	Name                    string
	MessageBits             int `json:"message_bits"`
	Random, Helper, Message string
	Template, Sample        []float32
	Cosine                  float32 // between Sample and the template that Helper holds
}

func readVectors(tb testing.TB) []vector {
	data, err := os.ReadFile("testdata/vectors.json")
	if err != nil {
		tb.Fatal(err)
	}
	var vectors []vector
	if err := json.Unmarshal(data, &vectors); err != nil || len(vectors) == 0 {
		tb.Fatal("no vectors: ", err)
	}
	return vectors
}

func unhex(tb testing.TB, s string) []byte {
	b, err := hex.DecodeString(s)
	if err != nil {
		tb.Fatal(err)
	}
	return b
}

func TestFrozenVectors(t *testing.T) {
	for _, v := range readVectors(t) {
		t.Run(v.Name, func(t *testing.T) {
			want := unhex(t, v.Message)
			helper, message, err := Scheme{}.Bind(v.Template, v.MessageBits, bytes.NewReader(unhex(t, v.Random)))
			if err != nil || !bytes.Equal(helper, unhex(t, v.Helper)) || !bytes.Equal(message, want) {
				t.Errorf("Bind gave %x, %x, %v", helper, message, err)
			}
			lock, err := Scheme{}.Parse(unhex(t, v.Helper))
			if err != nil {
				t.Fatal(err)
			}
			if got := lock.Release(single(v.Sample), 0.5, acceptAny); !bytes.Equal(got, want) {
				t.Errorf("released %x, want %x", got, want)
			}
			sample := slices.Clone(v.Sample)
			vec.Normalize(sample)
			if got := vec.Dot(lock.(protect.Search).Template(want), sample); math.Abs(float64(got-v.Cosine)) > 1e-5 {
				t.Errorf("the cosine is %v, want %v", got, v.Cosine)
			}
		})
	}
}

func drawDimension(t *rapid.T) int {
	return rapid.OneOf(rapid.IntRange(MinDimension, 600), rapid.SampledFrom([]int{16, 127, 128, 511, 512, 1025, MaxDimension})).Draw(t, "n")
}

func TestCloseSampleReleases(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := simulate(rapid.Uint64().Draw(t, "seed")), drawDimension(t)
		e := s.enrol(t, n, rapid.IntRange(1, min(n/6, 80)).Draw(t, "bits"))
		stored := e.Template(e.message)
		if length, kept := vec.Dot(stored, stored), vec.Dot(stored, e.original); math.Abs(float64(length-1)) > 1e-4 || kept < 0.9 {
			t.Fatalf("the stored template has length² %v and cosine %v", length, kept)
		}
		if got := e.Release(s.probe(e, rapid.IntRange(1, 20).Draw(t, "rows"), 0.9), 0.89, e.confirm); !bytes.Equal(got, e.message) {
			t.Fatalf("released %x, want %x", got, e.message)
		}
	})
}

func TestThresholdIsExact(t *testing.T) {
	s := simulate(1)
	for range 20 {
		e := s.enrol(t, 127, 15)
		probe := s.probe(e, 3, 0.7)
		for i := range probe.Data {
			probe.Data[i] *= 3 // length must buy nothing
		}
		if e.Release(probe, 0.6999, e.confirm) == nil || e.Release(probe, 0.7001, e.confirm) != nil {
			t.Fatal("the verdict does not change at the cosine")
		}
	}
}

func TestConfirmSeesOnlyGuessesAboveTheThreshold(t *testing.T) {
	const threshold = 0.25
	s := simulate(2)
	e := s.enrol(t, 512, 40)
	stranger := s.strangers(20, 512)
	guesses := func() (seen []string) {
		got := e.Release(stranger, threshold, func(message []byte) bool {
			cosines := vec.NewMatrix(1, stranger.Rows)
			vec.MulT(cosines, single(e.Template(message)), stranger)
			if best := slices.Max(cosines.Data); best < threshold-1e-5 || slices.Contains(seen, string(message)) || e.confirm(message) {
				t.Errorf("offered %x, at cosine %v, after %d others", message, best, len(seen))
			}
			seen = append(seen, string(message))
			return false
		})
		if got != nil {
			t.Errorf("released %x, which confirm refused", got)
		}
		return seen
	}
	first := guesses()
	if len(first) < maxGuesses || len(first) >= 100 {
		t.Errorf("confirm was called %d times", len(first))
	}
	if !slices.Equal(first, guesses()) {
		t.Error("a second search went differently")
	}
}

// At these cosines a search of order 3 fails often, and so does one that stops
// at the best guess.
func TestWeakSamplesRelease(t *testing.T) {
	const trials = 12
	for _, c := range []struct {
		n, bits, rows int
		cosine        float64
	}{{512, 40, 30, 0.37}, {128, 22, 2, 0.46}} {
		s, released := simulate(3), 0
		for range trials {
			e := s.enrol(t, c.n, c.bits)
			if e.Release(s.probe(e, c.rows, c.cosine), 0.25, e.confirm) != nil {
				released++
			}
		}
		if released < trials-1 {
			t.Errorf("%+v: released %d of %d", c, released, trials)
		}
	}
}

func TestBadCandidates(t *testing.T) {
	s := simulate(4)
	e := s.enrol(t, 64, 7)
	nan := float32(math.NaN())
	spoilt := func(x float32) []float32 { return append([]float32{x}, e.original[1:]...) }
	for name, m := range map[string]vec.Matrix{
		"empty": {}, "no rows": {Cols: 64}, "narrow": single(e.original[:63]), "short data": {Rows: 2, Cols: 64, Data: e.original},
		"zero": vec.NewMatrix(1, 64), "NaN": single(spoilt(nan)), "infinite": single(spoilt(float32(math.Inf(1)))), "huge": single(spoilt(3e38)),
	} {
		if e.Release(m, -1, acceptAny) != nil {
			t.Errorf("%s: released", name)
		}
	}
	if e.Release(single(e.original), nan, acceptAny) != nil {
		t.Error("released at a NaN threshold")
	}
	if e.Release(vec.Matrix{Rows: 2, Cols: 64, Data: append(spoilt(nan), e.original...)}, 0.9, e.confirm) == nil {
		t.Error("a bad row spoilt a good one")
	}
	if e.Template(nil) != nil {
		t.Error("an empty message gave a template")
	}
	e.Wipe()
	l := e.Search.(*lock)
	if e.Release(single(e.original), -1, acceptAny) != nil || e.Template(e.message) != nil ||
		slices.Max(l.masked) != 0 || slices.Max(l.contrast) != 0 || !forgets(&l.turn, len(l.masked)) {
		t.Error("a wiped lock still holds something")
	}
}

func TestBindRefuses(t *testing.T) {
	s := simulate(5)
	for name, c := range map[string]struct {
		template []float32
		bits     int
	}{
		"short": {s.unit(MinDimension - 1), 4}, "long": {s.unit(MaxDimension + 1), 40}, "zero": {make([]float32, 64), 8},
		"NaN": {append(s.unit(63), float32(math.NaN())), 8}, "infinite": {append(s.unit(63), float32(math.Inf(-1))), 8},
		"no bits": {s.unit(64), 0}, "more bits than fit": {s.unit(64), 64}, "too many bits": {s.unit(1024), MaxMessageBits + 1},
	} {
		if _, _, err := (Scheme{}).Bind(c.template, c.bits, s); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if _, _, err := (Scheme{}).Bind(s.unit(64), 8, bytes.NewReader(make([]byte, seedSize))); err == nil {
		t.Error("no error when the random bytes run out")
	}
}

func TestParseRefuses(t *testing.T) {
	good := simulate(6).enrol(t, 127, 22).helper
	with := func(i int, b byte) []byte { return slices.Replace(slices.Clone(good), i, i+1, b) }
	bad := [][]byte{append(slices.Clone(good), 0), with(0, 2), with(1, 64), with(3, 0), with(4, 9), with(len(good)-1, 0x80), with(len(good)-17, 0xc0)}
	for i := range good {
		bad = append(bad, good[:i])
	}
	for _, helper := range bad {
		if _, err := (Scheme{}).Parse(helper); err == nil {
			t.Errorf("parsed %x", helper)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, v := range readVectors(f) {
		f.Add(unhex(f, v.Helper))
	}
	f.Fuzz(func(t *testing.T, helper []byte) {
		parsed, err := Scheme{}.Parse(helper)
		if err != nil {
			return
		}
		// Whatever parses holds some template for each message, which must open it.
		message := make([]byte, (parsed.(*lock).code.K()+7)/8)
		if got := parsed.Release(single(parsed.(protect.Search).Template(message)), 0.999, func(m []byte) bool { return bytes.Equal(m, message) }); got == nil {
			t.Fatal("the lock's own template does not open it")
		}
	})
}
