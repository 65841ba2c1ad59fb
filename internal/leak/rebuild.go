package main

import (
	"math/rand/v2"

	"keyprint/internal/vec"
)

const starts, steps = 4, 60

// rebuild seeks the likeliest signs for the magnitudes, by mean-field passes.
// The first are nearly linear, and so find the spectral start; the last project on the magnitudes.
func rebuild(h *held, b belief, rng *rand.Rand) vec.Matrix {
	signs := noise(starts, len(h.sizes), rng)
	clear(signs.Row(0))
	for step := range steps {
		pulls, gain := times(signs, b.coupling), 0.3+1.7*float32(step)/steps
		for r := range starts {
			pull, s := pulls.Row(r), signs.Row(r)
			vec.AddScaled(pull, 1, b.field)
			standardise(pull)
			for i := range s {
				s[i] = (s[i] + tanh(gain*pull[i])) / 2
			}
		}
	}
	for i := range signs.Data {
		signs.Data[i] *= h.sizes[i%signs.Cols]
	}
	return signs
}

// solveTogether passes messages between two records of one vector, each of
// which corrects the other's magnitudes, and returns estimates of the first.
// This is Rangan, Schniter and Fletcher's vector approximate message passing, at a fixed gain.
func solveTogether(first, second *held, rng *rand.Rand) vec.Matrix {
	across := times(second.turn, first.turn)
	ways, guesses := [2]vec.Matrix{across, across.Transposed()}, noise(starts, len(first.sizes), rng)
	for step := range 8 * steps {
		sizes := []*held{first, second}[step%2].sizes
		for r := range starts {
			correct(guesses.Row(r), sizes, 0.4+0.3*float32(r))
		}
		guesses = times(guesses, ways[step%2])
	}
	return guesses
}

// correct replaces a guess by what the magnitudes add to it.
func correct(guess, sizes []float32, gain float32) {
	standardise(guess)
	means := make([]float32, len(guess))
	var slope float32
	for i, size := range sizes {
		t := tanh(gain * size * guess[i])
		means[i], slope = size*t, slope+gain*size*size*(1-t*t)/float32(len(sizes))
	}
	vec.AddScaled(means, -slope, guess)
	copy(guess, means)
}
