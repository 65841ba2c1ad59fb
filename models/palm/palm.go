// Package palm describes a cropped palm image by the creases in its skin.
// It does not find the palm in a wider frame.
package palm

import (
	"image"
	"math"
	"math/rand/v2"
	"sync"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models"
)

type model struct{}

// New returns the palm model.
func New() models.Model { return model{} }

func (model) Card() models.Card {
	return models.Card{Version: "palm-1", MessageBits: 40, MinSamples: 3, Samples: 5, Tail: models.Tail{Score: 0.52, Scale: 0.012}}
}

var projection = sync.OnceValue(func() vec.Matrix {
	m, rng := vec.NewMatrix(512, 1024), rand.New(rand.NewPCG(1, 1))
	for i := range m.Data {
		m.Data[i] = float32(rng.IntN(2)*2 - 1)
	}
	return m
})

func (model) Extract(frame image.Image) (*models.Sample, error) {
	if b := frame.Bounds(); min(b.Dx(), b.Dy()) < 48 {
		return nil, &models.Hint{Code: "too-small", Text: "the palm is too small: move closer"}
	}
	var f picture.Filter
	grey, low := vec.NewMatrix(48, 48), vec.NewMatrix(48, 48)
	picture.Resize(grey, frame)
	f.Blur(low, grey, picture.Gaussian(1.5))
	vec.AddScaled(grey.Data, -1, low.Data)
	if vec.Dot(grey.Data, grey.Data) < 100 {
		return nil, &models.Hint{Code: "blank", Text: "nothing is in view: hold your palm to the sensor"}
	}
	for i, v := range grey.Data {
		grey.Data[i] = float32(math.Tanh(float64(v)))
	}
	raw, out := vec.NewMatrix(49, 1024), vec.NewMatrix(49, 512)
	for i := range 49 {
		for y := range 32 {
			copy(raw.Row(i)[32*y:][:32], grey.Row(y + 5 + i/7)[5+i%7:])
		}
	}
	vec.MulT(out, raw, projection())
	for i := range out.Rows {
		vec.Normalize(out.Row(i))
	}
	return &models.Sample{Candidates: out}, nil
}

func (model) Template(samples []*models.Sample) ([]float32, error) {
	sum, reference := make([]float32, 512), samples[0].Candidates.Row(24)
	for _, s := range samples {
		best, score := 0, float32(-1)
		for i := range s.Candidates.Rows {
			if d := vec.Dot(reference, s.Candidates.Row(i)); d > score {
				best, score = i, d
			}
		}
		if score < 0.25 {
			return nil, &models.Hint{Code: "inconsistent", Text: "the samples do not show one palm: use the same hand throughout"}
		}
		vec.AddScaled(sum, 1, s.Candidates.Row(best))
	}
	vec.Normalize(sum)
	return sum, nil
}
