package iris

import (
	"errors"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/poses"
)

// sameEye is the cosine from which two samples count as one iris. It is below
// the threshold because single samples are noisier than a template.
const sameEye = 0.19

var errNotOneEye = &models.Hint{Code: "inconsistent", Text: "the samples do not show one iris: use the same eye throughout and open it wide"}

// Template turns the samples to agree, and averages them. What a sample hides
// adds nothing, so each part counts by how many showed it.
func (*model) Template(samples []*models.Sample) ([]float32, error) {
	template, err := poses.Template(samples, sameEye)
	if _, ok := errors.AsType[*models.Hint](err); ok {
		return nil, errNotOneEye
	}
	if err != nil {
		return nil, err
	}
	emphasise(vec.Matrix{Rows: 1, Cols: len(template), Data: template}, -emphasis)
	return template, nil
}
