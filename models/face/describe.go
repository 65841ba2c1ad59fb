package face

import (
	"errors"

	"golang.org/x/sync/errgroup"

	"keyprint/internal/vec"
)

// Features is the length of the vectors that the whitening takes.
const Features = 128

// ImageNet's mean and deviation of red, green and blue, on which the embedder was trained.
var channelMean, channelDeviation = [3]float32{0.485, 0.456, 0.406}, [3]float32{0.229, 0.224, 0.225}

// describe returns one whitened unit vector for an aligned crop: the mean of
// its own and its mirror image's.
func (m *model) describe(crop *pixels) (vec.Matrix, error) {
	features, mirrored := vec.NewMatrix(1, Features), make([]float32, Features)
	defer clear(features.Data)
	defer clear(mirrored)
	var other errgroup.Group
	other.Go(func() error { return m.embed(mirrored, crop, true) })
	if err := errors.Join(m.embed(features.Data, crop, false), other.Wait()); err != nil {
		return vec.Matrix{}, err
	}
	vec.AddScaled(features.Data, 1, mirrored)
	vec.Normalize(features.Data)
	candidates := vec.NewMatrix(1, m.whitening.Weights.Rows)
	m.whitening.Apply(candidates, features)
	vec.Normalize(candidates.Data)
	return candidates, nil
}

func (m *model) embed(dst []float32, crop *pixels, mirrored bool) error {
	input := newPixels(cropSide, cropSide)
	defer input.release()
	for c := range 3 {
		plane, gain, offset := input.plane(c), 1/(255*channelDeviation[c]), channelMean[c]/channelDeviation[c]
		for i, level := range crop.plane(c) {
			plane[i] = gain*level - offset
		}
	}
	if mirrored {
		input.mirror()
	}
	outputs, err := input.through(m.embedder)
	if err != nil {
		return err
	}
	defer wipe(outputs)
	copy(dst, outputs[0])
	return nil
}
