package main

import (
	"fmt"
	"slices"

	"keyprint/internal/fit"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/trial"
)

// enrolled is how many of an eye's images make its template.
const enrolled = 3

// measure prints how white the set's templates are, and fits a tail to every
// image's cosine with the templates of all other eyes, its owner's included.
func measure(model models.Model, s set) (models.Tail, error) {
	samples := make([][]*models.Sample, len(s.eyes))
	for i, images := range s.eyes {
		samples[i] = trial.Extract(model, images...)
	}
	var strangers []float32
	templates := vec.Matrix{Cols: dimensions}
	for i, own := range samples {
		// Each run of images is enrolled in turn, for more scores.
		for first := 0; first+enrolled <= len(own); first++ {
			template, err := model.Template(own[first : first+enrolled])
			if err != nil {
				continue
			}
			if first == 0 {
				templates.Rows, templates.Data = templates.Rows+1, append(templates.Data, template...)
			}
			for _, other := range slices.Concat(slices.Delete(slices.Clone(samples), i, i+1)...) {
				_, cosine := other.Candidates.Nearest(template)
				strangers = append(strangers, cosine)
			}
		}
	}
	tail, err := fit.Tail(strangers)
	if err != nil {
		return tail, err
	}
	mean, effective := fit.Whiteness(templates)
	fmt.Printf("%s: %d of %d eyes enrol, with a mean cosine of %.3f and %.0f effective dimensions; %d strangers reach %.3f, and FAR %g at %.3f, scale %.4f\n",
		s.name, templates.Rows, len(s.eyes), mean, effective, len(strangers), slices.Max(strangers), models.FAR, tail.Score, tail.Scale)
	return tail, nil
}
