package cnn

import (
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
)

const (
	maxTemplates = 5
	// alike is the cosine of two templates at the radius of BCH(2047,133).
	alike = 1 - 2*365.0/Bits
)

var errUnalike = &models.Hint{Code: "mixed", Text: "no two touches are alike: use the same finger each time, with its middle on the reader"}

// Template implements models.Model. It returns up to five templates end to end,
// and leaves out any that matches no other sample.
func (*Model) Template(samples []*models.Sample) ([]float32, error) {
	templates := make([]float32, 0, maxTemplates*Bits)
	for _, s := range samples {
		upright := s.Candidates.Row(0)
		matches := func(other *models.Sample) bool {
			_, cosine := other.Candidates.Nearest(upright)
			return other != s && cosine >= alike
		}
		if len(templates) < maxTemplates*Bits && (len(samples) == 1 || slices.ContainsFunc(samples, matches)) {
			templates = append(templates, upright...)
		}
	}
	if len(templates) == 0 {
		return nil, errUnalike
	}
	vec.Normalize(templates)
	return templates, nil
}
