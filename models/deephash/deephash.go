// Package deephash turns a face and an iris into one hash, through a network for
// each, a fusion layer and a hashing layer. It never describes either alone.
// docs/deep-hash.md gives the method, and networks.md what it was trained on.
package deephash

import (
	"fmt"
	"image"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/fusion"
)

// messageBits is the security level at which the paper reports its best result.
const messageBits = 104

type model struct {
	face  models.Model
	eyes  *Eyes
	joint *Fusion
}

// New joins the face model and the iris network, which stay the caller's. The
// model's frames are sensors.Views of a face and an eye.
func New(face models.Model, eyes *Eyes, joint *Fusion) models.Model {
	return &model{face, eyes, joint}
}

func (m *model) Card() models.Card {
	face := m.face.Card()
	return models.Card{
		Version:     face.Version + "," + m.eyes.Card().Version + "," + m.joint.version,
		MessageBits: messageBits, MinSamples: m.eyes.Card().MinSamples, Samples: face.Samples, Tail: m.joint.tail,
	}
}

// Extract needs both traits in view. It gives a candidate for each turn of the
// eye: the hashing layer's values before its tanh, whose signs are the hash.
func (m *model) Extract(frame image.Image) (*models.Sample, error) {
	sample, err := fusion.Model{m.face, m.eyes}.Extract(frame)
	if err != nil {
		return nil, err
	}
	if sample.Lacks != nil {
		sample.Wipe()
		return nil, sample.Lacks
	}
	parts := sample.Detail.(fusion.Parts)
	if sample.Candidates, err = m.joint.hash(parts[0].Candidates.Row(0), parts[1].Candidates); err != nil {
		sample.Wipe()
		return nil, err
	}
	return sample, nil
}

// Template hashes the mean face with the mean iris, so each trait makes its own check that the samples agree.
func (m *model) Template(samples []*models.Sample) ([]float32, error) {
	var faces, eyes []*models.Sample
	for i, s := range samples {
		var parts fusion.Parts
		if s != nil {
			parts, _ = s.Detail.(fusion.Parts)
		}
		if len(parts) != 2 {
			return nil, fmt.Errorf("sample %d does not hold a face and an iris", i+1)
		}
		faces, eyes = append(faces, parts[0]), append(eyes, parts[1])
	}
	face, err := m.face.Template(faces)
	if err != nil {
		return nil, err
	}
	defer clear(face)
	iris, err := m.eyes.Template(eyes)
	if err != nil {
		return nil, err
	}
	defer clear(iris)
	hash, err := m.joint.hash(face, vec.Matrix{Rows: 1, Cols: len(iris), Data: iris})
	return hash.Data, err
}
