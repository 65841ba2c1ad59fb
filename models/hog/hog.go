// Package hog describes a palm, or its veins, by histograms of oriented gradients
// in overlapping blocks, for the scheme chaos-hog. Its vectors are not whitened,
// so they suit no bound scheme, and it has no spoof check. docs/chaos-hog.md is its card.
package hog

import (
	_ "embed" // for the codebook
	"fmt"
	"image"
	"sync"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/poses"
	"keyprint/models/internal/region"
)

const (
	length = Blocks * BlockSize
	// reach admits 21 poses, of up to 9 pixels.
	reach = 5
	// alike is the cosine from which two samples count as one palm.
	alike = 0.28
	// The blurs that remove noise, in pixels. Veins are broader than creases.
	palmBlur, veinBlur = 1.5, 2
)

//go:embed codebook.bin
var packedCodebook []byte

// Codebook has typical blocks of the model's vectors, one to a row. The program in fit/ writes it.
var Codebook = sync.OnceValue(func() vec.Matrix {
	book, err := vec.UnpackAffine(packedCodebook)
	if err != nil {
		panic(err) // the program itself is damaged
	}
	return book.Weights
})

// A Model implements models.Model.
type Model struct{ view region.View }

// Palm returns the model for a cropped palm, or else for a whole hand.
func Palm(cropped bool) Model {
	if cropped {
		return Model{region.Cropped}
	}
	return Model{region.Whole}
}

// Vein returns the model for a whole hand in near infrared.
func Vein() Model { return Model{region.Veins} }

// Card implements models.Extractor.
func (m Model) Card() models.Card { return card(m.view.String()) }

func card(name string) models.Card {
	version := fmt.Sprintf("hog-%s-1", name)
	return models.Card{Version: version, MessageBits: 128, MinSamples: 3, Samples: 5, Tail: tails[version]}
}

// Extract implements models.Extractor.
func (m Model) Extract(frame image.Image) (*models.Sample, error) {
	grey, err := m.view.Cut(frame)
	if err != nil {
		return nil, err
	}
	defer clear(grey.Data)
	blur := palmBlur
	if m.view == region.Veins {
		blur = veinBlur
	}
	votes, shifts := histograms(grey, blur), region.Poses(reach)
	defer clear(votes.Data)
	localise(votes)
	features := vec.NewMatrix(len(shifts), length)
	for i, pose := range shifts {
		readBlocks(features.Row(i), votes, pose)
		vec.Normalize(features.Row(i))
	}
	return &models.Sample{Candidates: features}, nil
}

// Template implements models.Model.
func (Model) Template(samples []*models.Sample) ([]float32, error) {
	return poses.Template(samples, alike)
}
