// Package palm describes a cropped palm image by the creases in its skin.
// It does not find the palm in a wider frame, nor tell a palm from a picture of
// one. docs/palm.md is the model's card.
package palm

import (
	_ "embed" // for the whitening
	"image"
	"sync"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/crease"
)

// shippedWhitening is written by the program in fit/.
//
//go:embed whitening.bin
var shippedWhitening []byte

type model struct {
	whitening *models.Whitening
}

var shipped = WithWhitening(shippedWhitening)

// New returns the palm model. It loads nothing until the first frame.
func New() models.Model { return shipped }

// WithWhitening returns the model with another packed vec.Affine in place of
// the shipped one. It is for fitting: the card still describes the shipped model.
func WithWhitening(packed []byte) models.Model {
	return &model{&models.Whitening{Model: "palm", Packed: packed, Features: crease.Features}}
}

func (*model) Card() models.Card {
	return models.Card{Version: "palm-1", MessageBits: 40, MinSamples: minSamples, Samples: 5, Tail: tail}
}

func (m *model) Extract(frame image.Image) (*models.Sample, error) {
	whitening, err := m.whitening.Get()
	if err != nil {
		return nil, err
	}
	if hint := checkShape(frame.Bounds()); hint != nil {
		return nil, hint
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	defer w.wipe()
	picture.Resize(w.grey, frame)
	if hint := w.gauge.measure(w.grey).hint(); hint != nil {
		return nil, hint
	}
	return &models.Sample{Candidates: w.candidates(whitening)}, nil
}

// A workspace is the memory that one frame passes through. The pool holds only wiped ones.
type workspace struct {
	grey, features vec.Matrix
	gauge          gauge
	field          crease.Field
}

var workspaces = sync.Pool{New: func() any { return newWorkspace() }}

func newWorkspace() *workspace {
	return &workspace{
		grey:     vec.NewMatrix(crease.Side, crease.Side),
		features: vec.NewMatrix(len(crease.Search()), crease.Features),
	}
}

func (w *workspace) wipe() {
	clear(w.grey.Data)
	clear(w.features.Data)
	w.gauge.wipe()
	w.field.Wipe()
}

// candidates describes w.grey in every pose of the search.
func (w *workspace) candidates(whitening vec.Affine) vec.Matrix {
	w.field.Set(w.grey, crease.Skin())
	return w.field.Candidates(w.features, crease.Search(), whitening)
}
