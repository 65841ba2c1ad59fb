// Package vein describes a hand in near-infrared light by the veins of its palm.
// It does not tell a hand from a picture of one. docs/vein.md is the model's card.
package vein

import (
	_ "embed" // for the whitening
	"image"
	"sync"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/gaps"
	"keyprint/models/internal/crease"
	"keyprint/models/internal/poses"
	"keyprint/models/vein/internal/enhance"
)

// packedWhitening is written by the program in fit/.
//
//go:embed whitening.bin
var packedWhitening []byte

var shippedWhitening = &models.Whitening{Model: "vein", Packed: packedWhitening, Features: crease.Features}

// samePalm is the cosine from which two samples of an enrolment count as one palm.
const samePalm = 0.3

// Model implements models.Model. It loads nothing until the first hand.
type Model struct{}

// Card implements models.Model.
func (Model) Card() models.Card {
	return models.Card{Version: "vein-1", MessageBits: 56, MinSamples: 3, Samples: 5, Tail: tail}
}

// Extract implements models.Model.
func (Model) Extract(frame image.Image) (*models.Sample, error) {
	veins, box, err := find(frame)
	if err != nil {
		return nil, err
	}
	defer clear(veins.Data)
	whitening, err := shippedWhitening.Get()
	if err != nil {
		return nil, err
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	defer w.wipe()
	w.field.Set(veins, enhance.Style())
	return &models.Sample{Candidates: w.field.Candidates(w.features, enhance.Search(), whitening), Box: box}, nil
}

// Template implements models.Model.
func (Model) Template(samples []*models.Sample) ([]float32, error) {
	return poses.Template(samples, samePalm)
}

// Crop is gaps.Crop for a frame that Extract would take, and otherwise gives its hint.
func Crop(frame image.Image, side int) (*image.Gray, error) {
	veins, _, err := find(frame)
	if err != nil {
		return nil, err
	}
	clear(veins.Data)
	return gaps.Crop(frame, side)
}

// A workspace is the memory that one frame passes through. The pool holds only wiped ones.
type workspace struct {
	field    crease.Field
	features vec.Matrix
}

var workspaces = sync.Pool{New: func() any {
	return &workspace{features: vec.NewMatrix(len(enhance.Search()), crease.Features)}
}}

func (w *workspace) wipe() {
	w.field.Wipe()
	clear(w.features.Data)
}
