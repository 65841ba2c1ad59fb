// Package gatetest holds the tests that every gated, keyed scheme must pass.
package gatetest

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"keyprint/internal/vec"
	"keyprint/protect"
)

// Vector returns a random vector of nearly unit length, with the same bits on every processor.
func Vector(seed uint64, n int) []float32 {
	random, v := rand.New(rand.NewPCG(seed, 0)), make([]float32, n)
	for i := range v {
		v[i] = float32(random.IntN(2001)-1000) / float32(578*math.Sqrt(float64(n)))
	}
	return v
}

// Near returns a vector with about that cosine to v.
func Near(v []float32, cosine float32, seed uint64) []float32 {
	near := make([]float32, len(v))
	vec.AddScaled(near, cosine, v)
	vec.AddScaled(near, float32(math.Sqrt(float64(1-cosine*cosine))), Vector(seed, len(v)))
	return near
}

// Rows makes candidates of vectors.
func Rows(rows ...[]float32) vec.Matrix {
	return vec.Matrix{Rows: len(rows), Cols: len(rows[0]), Data: slices.Concat(rows...)}
}

// Enrol binds a template with seeded bytes, and parses the result.
func Enrol(tb testing.TB, s protect.Scheme, template []float32, seed byte) (helper, message []byte, lock protect.Keyed) {
	tb.Helper()
	helper, message, err := s.Bind(template, 128, rand.NewChaCha8([32]byte{seed}))
	if err != nil {
		tb.Fatal(err)
	}
	parsed, err := s.Parse(helper)
	if err != nil {
		tb.Fatal(err)
	}
	return helper, message, parsed.(protect.Keyed)
}

func accept([]byte) bool { return true }

// Contract tries a scheme whose templates have n values.
func Contract(t *testing.T, s protect.Scheme, n int) {
	for seed := range uint64(3) {
		template, stranger := Vector(seed, n), Vector(10+seed, n)
		near := Near(template, 0.9, 20+seed)
		helper, message, lock := Enrol(t, s, template, byte(seed))
		_, _, renewed := Enrol(t, s, near, byte(30+seed))
		_, _, other := Enrol(t, s, stranger, byte(40+seed))
		// The match is in a second batch, and after a row that is passed over.
		probe := Rows(append(slices.Repeat([][]float32{stranger}, 9), make([]float32, n), near)...)
		own, strange := lock.Score(probe, message), lock.Score(Rows(stranger), message)
		for claim, holds := range map[string]bool{
			"the helper data fits a record":        len(helper) <= 3600,
			"the template scores 1":                lock.Score(Rows(template), message) == 1,
			"a near sample outscores a stranger":   own > strange+0.2,
			"a score is its code's comparison":     own == lock.Compare(lock.Code(probe)),
			"a score at the threshold releases":    bytes.Equal(lock.Release(probe, own, accept), message),
			"a score under it does not":            lock.Release(probe, own+1e-4, accept) == nil,
			"nor does an unconfirmed message":      lock.Release(probe, own, func([]byte) bool { return false }) == nil,
			"another key's code is a stranger's":   lock.Link(renewed, false) < strange+0.05,
			"stolen keys link one person's codes":  lock.Link(renewed, true) > 0.2,
			"stolen keys do not link two people's": lock.Link(other, true) < 0.08,
		} {
			if !holds {
				t.Errorf("seed %d: it is false that %s", seed, claim)
			}
		}
		if lock.Wipe(); lock.Release(Rows(template), -1, accept) != nil {
			t.Error("a wiped lock opened")
		}
	}
	refusesBadInput(t, s, n)
}

func refusesBadInput(t *testing.T, s protect.Scheme, n int) {
	template, random := Vector(1, n), rand.NewChaCha8([32]byte{})
	helper, _, lock := Enrol(t, s, template, 1)
	spoilt := func(x float64) []float32 { return append(slices.Clone(template[1:]), float32(x)) }
	for i, bad := range [][]float32{nil, template[1:], make([]float32, n), spoilt(math.NaN()), spoilt(math.Inf(1))} {
		if _, _, err := s.Bind(bad, 128, random); err == nil || lock.Release(Rows(bad), -1, accept) != nil {
			t.Errorf("bad vector %d was enrolled or accepted", i)
		}
	}
	if _, _, err := s.Bind(template, 257, random); err == nil {
		t.Error("the message is shorter than was asked")
	}
	if _, _, err := s.Bind(template, 128, bytes.NewReader(make([]byte, 20))); err == nil {
		t.Error("too few random bytes went unnoticed")
	}
	for i, bad := range [][]byte{nil, helper[:len(helper)-1], append([]byte{2}, helper[1:]...), append(slices.Clone(helper[:len(helper)-1]), 255)} {
		if _, err := s.Parse(bad); err == nil {
			t.Errorf("bad helper data %d was read", i)
		}
	}
}

// Fuzz checks that whatever Parse reads can be used.
func Fuzz(f *testing.F, s protect.Scheme, n int) {
	probe := Rows(Vector(1, n))
	helper, _, _ := Enrol(f, s, probe.Data, 1)
	f.Add(helper)
	f.Add(helper[:20])
	f.Add(append([]byte{1}, make([]byte, len(helper)-1)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if lock, err := s.Parse(data); err == nil {
			if score := lock.Score(probe, nil); !(score >= -1 && score <= 1) {
				t.Errorf("the score is %v", score)
			}
		}
	})
}
