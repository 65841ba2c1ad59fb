package main

import (
	"cmp"
	"math"
	"slices"

	"keyprint/internal/vec"
)

// decoded is how many of the strangers who come nearest go through the decoder.
const decoded = 3

// tryStrangers returns whether one of the samples, each a matrix of candidates,
// opens the record, and the cosine from which the nearest would, if it were moved towards the template.
func tryStrangers(h *held, samples []vec.Matrix) (opened bool, nearest, reach float64) {
	type stranger struct {
		vec.Matrix
		best   int
		cosine float32
	}
	template, all := h.lock.Template(h.message), make([]stranger, len(samples))
	for i, candidates := range samples {
		all[i].Matrix = candidates
		all[i].best, all[i].cosine = candidates.Nearest(template)
	}
	slices.SortFunc(all, func(a, b stranger) int { return cmp.Compare(b.cosine, a.cosine) })
	opened = slices.ContainsFunc(all[:min(decoded, len(all))], func(s stranger) bool { return h.opens(s.Matrix, 1) })

	moved := all[0]
	apart := slices.Clone(moved.Row(moved.best))
	vec.AddScaled(apart, -moved.cosine, template)
	vec.Normalize(apart)
	moved.Data = slices.Clone(moved.Data)
	low, high := 0.1, 0.74
	for range 7 {
		cosine, v := (low+high)/2, moved.Row(moved.best)
		for i := range v {
			v[i] = float32(cosine)*template[i] + float32(math.Sqrt(1-cosine*cosine))*apart[i]
		}
		if h.opens(moved.Matrix, 1) {
			high = cosine
		} else {
			low = cosine
		}
	}
	return opened, float64(moved.cosine), high
}
