package region

import (
	"errors"

	"keyprint/internal/vec"
	"keyprint/models"
)

var errNotOnePalm = &models.Hint{Code: "inconsistent", Text: "the samples do not show one palm: use the same hand throughout and hold it still"}

// Mean aligns samples, whose rows are unit vectors, to the one that they most
// resemble, and returns their unit mean. It leaves out one whose cosine with
// that is under alike. More is an error, so that no template opens to two people.
func Mean(samples []*models.Sample, alike float32) ([]float32, error) {
	if len(samples) == 0 {
		return nil, errors.New("a template needs samples")
	}
	var best [][]float32
	var bestSum float32
	for _, reference := range samples {
		var group [][]float32
		var sum float32
		for _, s := range samples {
			if row, cosine := s.Candidates.Nearest(reference.Candidates.Row(0)); cosine >= alike {
				group, sum = append(group, s.Candidates.Row(row)), sum+cosine
			}
		}
		if len(group) > len(best) || len(group) == len(best) && sum > bestSum {
			best, bestSum = group, sum
		}
	}
	if len(best) < len(samples)-1 || 2*len(best) <= len(samples) {
		return nil, errNotOnePalm
	}
	mean := make([]float32, len(best[0]))
	for _, row := range best {
		vec.AddScaled(mean, 1, row)
	}
	vec.Normalize(mean)
	return mean, nil
}

// Centre makes a sample of features, by taking the average palm off each row.
func Centre(features vec.Matrix, average []float32) *models.Sample {
	for i := range features.Rows {
		vec.AddScaled(features.Row(i), -1, average)
		vec.Normalize(features.Row(i))
	}
	return &models.Sample{Candidates: features}
}
