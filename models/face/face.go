// Package face finds one face in a frame, describes it, and checks that it is
// not a picture of one. It only reports that verdict: the caller decides what a
// spoof or an unchecked face may open. docs/face.md is the model's card.
package face

import (
	_ "embed" // for the whitening
	"errors"
	"fmt"
	"image"

	"golang.org/x/sync/errgroup"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/manifest"
	"keyprint/models/onnx"
)

// shippedWhitening is written by the program in fit/.
//
//go:embed whitening.bin
var shippedWhitening []byte

type model struct {
	detector, embedder, spoofCheck *onnx.Net
	whitening                      vec.Affine
}

// Open loads the face model, which is also an io.Closer.
func Open(source onnx.Source) (models.Model, error) {
	return OpenWithWhitening(source, shippedWhitening)
}

// OpenWithWhitening is Open with another packed vec.Affine in place of the
// shipped one. It is for fitting: the card still describes the shipped model.
func OpenWithWhitening(source onnx.Source, packed []byte) (models.Model, error) {
	whitening, err := vec.UnpackAffine(packed)
	if err == nil && whitening.Weights.Cols != Features {
		err = fmt.Errorf("it takes %d features, not %d", whitening.Weights.Cols, Features)
	}
	if err != nil {
		return nil, fmt.Errorf("the face model's whitening is unusable: %w", err)
	}
	m := &model{whitening: whitening}
	var loading errgroup.Group
	open := func(net **onnx.Net, file manifest.File, input string, outputs ...string) {
		loading.Go(func() (err error) {
			*net, err = source.Open(file, input, outputs...)
			return err
		})
	}
	open(&m.embedder, manifest.FaceEmbedder, "input0", "output0")
	open(&m.spoofCheck, manifest.SpoofCheck, "input", "output")
	open(&m.detector, manifest.FaceDetector, "input", detectorOutputs...)
	if err := loading.Wait(); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// Close frees the networks. No other call may be running.
func (m *model) Close() error {
	return errors.Join(m.detector.Close(), m.embedder.Close(), m.spoofCheck.Close())
}

func (*model) Card() models.Card {
	return models.Card{
		Version: "face-1", MessageBits: 29, MinSamples: 3, Samples: 5, Tail: tail,
		Poses: []string{
			"look at the camera", "turn a little to the left", "turn a little to the right",
			"raise your chin a little", "lower your chin a little",
		},
	}
}

func (m *model) Extract(frame image.Image) (*models.Sample, error) {
	face, others, err := m.find(frame)
	if err != nil {
		return nil, err
	}
	look := face.look(frame)
	if hint := check(face, look, frame.Bounds()); hint != nil {
		return nil, hint
	}

	sample := &models.Sample{Box: face.box.rectangle().Intersect(frame.Bounds())}
	var checking errgroup.Group
	if look.colour >= minFaceColour {
		checking.Go(func() (err error) {
			sample.Liveness, err = m.liveness(frame, face.box, others)
			return err
		})
	}
	sample.Candidates, err = m.describe(frame, face.alignment())
	if err := errors.Join(err, checking.Wait()); err != nil {
		sample.Wipe()
		return nil, err
	}
	return sample, nil
}
