package palm

import (
	"keyprint/models"
	"keyprint/models/internal/poses"
)

const (
	minSamples = 3
	// samePalm is the cosine from which two samples count as one palm. It is
	// below the threshold because single samples are noisier than a template.
	samePalm = 0.28
)

func (*model) Template(samples []*models.Sample) ([]float32, error) {
	return poses.Template(samples, samePalm)
}
