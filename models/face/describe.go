package face

import (
	"errors"
	"image"

	"golang.org/x/sync/errgroup"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// Features is the length of the vectors that the whitening takes.
const Features = 128

// ImageNet's mean and deviation of red, green and blue, on which the embedder was trained.
var channelMean, channelDeviation = [3]float32{0.485, 0.456, 0.406}, [3]float32{0.229, 0.224, 0.225}

// The embedder sees two framings, the second one mirrored. Their errors differ
// more than those of one crop and its mirror image, so the mean is steadier.
var (
	plainView    = framing{side: cropSide, zoom: 1, drop: 1.5}
	mirroredView = framing{side: cropSide, zoom: 1.1, drop: -1.5}
)

// describe returns one whitened unit vector for the face that aligned maps to.
func (m *model) describe(frame image.Image, aligned picture.Affine) (vec.Matrix, error) {
	features, mirrored := vec.NewMatrix(1, Features), make([]float32, Features)
	defer clear(features.Data)
	defer clear(mirrored)
	var other errgroup.Group
	other.Go(func() error { return m.embed(mirrored, frame, mirroredView.of(aligned), true) })
	if err := errors.Join(m.embed(features.Data, frame, plainView.of(aligned), false), other.Wait()); err != nil {
		return vec.Matrix{}, err
	}
	vec.AddScaled(features.Data, 1, mirrored)
	vec.Normalize(features.Data)
	candidates := vec.NewMatrix(1, m.whitening.Weights.Rows)
	m.whitening.Apply(candidates, features)
	vec.Normalize(candidates.Data)
	return candidates, nil
}

func (m *model) embed(dst []float32, frame image.Image, to picture.Affine, mirrored bool) error {
	input := takePixels(cropSide, cropSide, frame, to)
	defer input.release()
	for c := range 3 {
		plane, gain, offset := input.plane(c), 1/(255*channelDeviation[c]), channelMean[c]/channelDeviation[c]
		for i, level := range plane {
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
