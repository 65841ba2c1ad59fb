package hog

import (
	"errors"
	"image"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/sensors"
)

// A Pair implements models.Model for a palm with its veins. Its vectors are the
// two end to end, and the scheme picks a pose for each.
type Pair struct {
	Palm Model
	// Product must be the scheme's: each rule of fusion has its own threshold.
	Product bool
}

var errOneView = &models.Hint{Code: "one-view", Text: "only one sensor sees a hand: show your palm to both"}

// Card implements models.Extractor.
func (p Pair) Card() models.Card {
	if p.Product {
		return card(p.Palm.view.String() + "-vein-product")
	}
	return card(p.Palm.view.String() + "-vein-sum")
}

// Extract takes sensors.Views, and needs both.
func (p Pair) Extract(frame image.Image) (*models.Sample, error) {
	views, ok := frame.(sensors.Views)
	if !ok || len(views) != 2 {
		return nil, errors.New("a palm with its veins needs a frame from each of two sensors")
	}
	var both vec.Matrix
	for part, model := range []Model{p.Palm, Vein()} {
		sample, err := (*models.Sample)(nil), error(errOneView)
		if views[part].Image != nil {
			sample, err = model.Extract(views[part].Image)
		}
		if err != nil {
			clear(both.Data)
			return nil, err
		}
		if part == 0 {
			both = vec.NewMatrix(sample.Candidates.Rows, 2*length)
		}
		for i := range both.Rows {
			copy(both.Row(i)[part*length:], sample.Candidates.Row(i))
		}
		sample.Wipe()
	}
	return &models.Sample{Candidates: both}, nil
}

// Template aligns each trait by itself.
func (p Pair) Template(samples []*models.Sample) ([]float32, error) {
	var templates [2][]float32
	defer func() { clear(templates[0]); clear(templates[1]) }()
	for part := range templates {
		var halves []*models.Sample
		for _, s := range samples {
			half := vec.NewMatrix(s.Candidates.Rows, length)
			defer clear(half.Data)
			for i := range half.Rows {
				copy(half.Row(i), s.Candidates.Row(i)[part*length:])
			}
			halves = append(halves, &models.Sample{Candidates: half})
		}
		var err error
		if templates[part], err = p.Palm.Template(halves); err != nil {
			return nil, err
		}
	}
	return slices.Concat(templates[:]...), nil
}
