// Package gabor describes a palm by the ranked magnitudes of 40 Gabor filters,
// for the scheme gabor-lsh. Its vectors are not whitened, so they suit no bound
// scheme, and it has no spoof check. docs/gabor-lsh.md is its card.
package gabor

import (
	"fmt"
	"image"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/poses"
	"keyprint/models/internal/region"
)

// Dimensions is a vector's length.
const Dimensions = filters * cells

const (
	// reach admits 13 poses, of up to 8 pixels.
	reach = 4
	// alike is the cosine from which two samples count as one palm.
	alike = 0.16
)

// A Model implements models.Model.
type Model struct {
	Remap Remap
	// Whole means that frames show a hand, and not a cropped palm.
	Whole bool
}

func (m Model) view() region.View {
	if m.Whole {
		return region.Whole
	}
	return region.Cropped
}

// Card implements models.Extractor.
func (m Model) Card() models.Card {
	version := fmt.Sprintf("gabor-%v-%v-1", m.Remap, m.view())
	return models.Card{Version: version, MessageBits: 128, MinSamples: 3, Samples: 5, Tail: tails[version]}
}

// Extract implements models.Extractor.
func (m Model) Extract(frame image.Image) (*models.Sample, error) {
	grey, err := m.view().Cut(frame)
	if err != nil {
		return nil, err
	}
	defer clear(grey.Data)
	responses, shifts, quantiles := magnitudes(grey), region.Poses(reach), m.Remap.quantiles()
	defer clear(responses.Data)
	localise(responses)
	// Without their mean, which the scheme's comb drops anyway, cosines tell palms apart.
	var mean float32
	for _, q := range &quantiles {
		mean += q / cells
	}
	for i := range quantiles {
		quantiles[i] -= mean
	}
	features := vec.NewMatrix(len(shifts), Dimensions)
	for i, pose := range shifts {
		for filter := range filters {
			remap(features.Row(i)[filter*cells:], responses.Row(filter), pose, &quantiles)
		}
		vec.Normalize(features.Row(i))
	}
	return &models.Sample{Candidates: features}, nil
}

// Template implements models.Model.
func (Model) Template(samples []*models.Sample) ([]float32, error) {
	return poses.Template(samples, alike)
}
