// Package iris describes an eye in near-infrared light by the pattern of its
// iris. It does not tell an eye from a picture of one. docs/iris.md is the model's card.
package iris

import (
	_ "embed" // for the whitening
	"image"
	"math"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/iris/eye"
	"keyprint/models/iris/internal/texture"
)

// The search turns the iris by each step up to fineTurn either way, and by every other one up to widestTurn.
const fineTurn, widestTurn = 10, 34

// emphasis is the logarithm of how much more a candidate's coarsest component
// weighs than its finest, which noise spoils first. A template is white again.
const emphasis = 1.5

// shippedWhitening is written by the program in fit/.
//
//go:embed whitening.bin
var shippedWhitening []byte

type model struct {
	whitening *models.Whitening
}

var shipped = WithWhitening(shippedWhitening)

// New returns the iris model. It loads nothing until the first eye.
func New() models.Model { return shipped }

// WithWhitening returns the model with another packed vec.Affine, for fitting.
// Its card still describes the shipped one.
func WithWhitening(packed []byte) models.Model {
	return &model{&models.Whitening{Model: "iris", Packed: packed, Features: texture.Features}}
}

func (*model) Card() models.Card {
	return models.Card{Version: "iris-1", MessageBits: 56, MinSamples: 2, Samples: 5, Tail: tail}
}

// Extract gives a candidate for each turn of the search, with the upright one first.
func (m *model) Extract(frame image.Image) (*models.Sample, error) {
	e, err := eye.Find(frame)
	if err != nil {
		return nil, err
	}
	defer e.Wipe()
	whitening, err := m.whitening.Get()
	if err != nil {
		return nil, err
	}
	field := texture.Describe(e)
	defer field.Wipe()

	turns := []int{0}
	for turn := 1; turn <= widestTurn; turn++ {
		if turn <= fineTurn || turn%2 == 0 {
			turns = append(turns, turn, -turn)
		}
	}
	features := vec.NewMatrix(len(turns), texture.Features)
	defer clear(features.Data)
	for i, turn := range turns {
		texture.Read(features.Row(i), field.Contrast, turn)
	}
	candidates := vec.NewMatrix(len(turns), whitening.Weights.Rows)
	whitening.Apply(candidates, features)
	emphasise(candidates, emphasis)
	return &models.Sample{Candidates: candidates, Box: e.Box}, nil
}

// emphasise tilts each row towards its first values, and gives it unit length.
func emphasise(m vec.Matrix, by float64) {
	step := float32(math.Exp(-by / float64(m.Cols)))
	for i := range m.Rows {
		row, weight := m.Row(i), float32(1)
		for j := range row {
			row[j] *= weight
			weight *= step
		}
		vec.Normalize(row)
	}
}
