package main

import (
	"bytes"
	"math"
	"slices"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/bch"
	"keyprint/protect/softbch"
)

// A held record is unsealed helper data. Its vectors are turned, and have unit variance.
type held struct {
	lock          protect.Search
	code          *bch.Code
	turn, back    vec.Matrix
	masked, sizes []float32

	// These only judge a result: no analysis steers by them.
	message []byte
	truth   []float32
}

func hold(lock protect.Lock, message []byte) *held {
	h := &held{lock: lock.(protect.Search), message: message}
	h.turn, h.masked, h.code = softbch.Reveal(lock)
	h.back = h.turn.Transposed()
	standardise(h.masked)
	h.sizes = slices.Clone(h.masked)
	vec.Abs(h.sizes)
	h.truth = h.guess(message)
	return h
}

// guess returns the vector that a message would give back.
func (h *held) guess(message []byte) []float32 {
	v, word := slices.Clone(h.masked), h.code.Encode(message)
	for i := range v {
		v[i] *= 1 - 2*float32(word[i/8]>>(i%8)&1)
	}
	return v
}

// opens gives candidates, not turned, to the decoder with no threshold.
func (h *held) opens(candidates vec.Matrix, effort float64) bool {
	return h.lock.Hurried(effort).Release(candidates, 0, func(m []byte) bool { return bytes.Equal(m, h.message) }) != nil
}

// probeEffort is the decoder's first three rounds.
const probeEffort = 0.1

// try decodes each turned estimate and its opposite, and returns the best cosine among them.
func (h *held) try(estimates vec.Matrix) (cosine float64, opened bool) {
	plain := times(estimates, h.back)
	for i := range estimates.Rows {
		cosine = max(cosine, math.Abs(cosineOf(estimates.Row(i), h.truth)))
		for range 2 {
			opened = opened || h.opens(row(plain.Row(i)), probeEffort)
			vec.AddScaled(plain.Row(i), -2, plain.Row(i))
		}
	}
	return cosine, opened
}

// times applies m to each of the rows.
func times(rows, m vec.Matrix) vec.Matrix {
	product := vec.NewMatrix(rows.Rows, m.Rows)
	vec.MulT(product, rows, m)
	return product
}

func row(v []float32) vec.Matrix { return vec.Matrix{Rows: 1, Cols: len(v), Data: v} }

func push(m *vec.Matrix, v []float32) {
	*m = vec.Matrix{Rows: m.Rows + 1, Cols: len(v), Data: append(m.Data, v...)}
}

func cosineOf(a, b []float32) float64 {
	return float64(vec.Dot(a, b)) / math.Sqrt(float64(vec.Dot(a, a))*float64(vec.Dot(b, b))+1e-30)
}

func standardise(v []float32) {
	vec.Normalize(v)
	vec.AddScaled(v, float32(math.Sqrt(float64(len(v))))-1, v)
}

func tanh(x float32) float32 { return float32(math.Tanh(float64(x))) }
