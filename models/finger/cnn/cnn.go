// Package cnn is the fingerprint model of the scheme cnn-bch. A small network
// describes the region around a print's core, and each feature becomes two bits.
// It keeps no alignment aid. docs/cnn-bch.md describes it.
package cnn

import (
	_ "embed"
	"fmt"
	"image"
	"math"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/finger/cnn/internal/region"
	"keyprint/models/finger/internal/ridge"
	"keyprint/models/onnx"
)

const (
	features = 1024
	// Bits is one fewer than the features give, to suit a BCH code.
	Bits = 2*features - 1
	// limit is the paper's T₃. The network puts half of its features' sizes on each side of it.
	limit = 1
	// minShown is the share of a crop that must show clear ridges. Emptier crops
	// look alike to the network. The poorest of 240 real touches showed 0.3.
	minShown = 0.25
)

var errOffCentre = &models.Hint{Code: "partial-touch", Text: "too little shows around the print's core: lay the finger flat on the middle of a reader at least 1 cm wide"}

// turns are in degrees, with the likeliest first. An enrolment keeps the upright one.
var turns = [...]float64{0, -6, 6, -12, 12, -18, 18, -24, 24}

//go:embed network.onnx
var network []byte

// A Model is a models.Model and models.Scaled. Its owner calls Close.
type Model struct{ net *onnx.Net }

// Open loads the shipped network.
func Open(source onnx.Source) (*Model, error) { return Load(source, network) }

// Load takes another network from train/cnn_bch.py, for those who measure. The card's tail does not suit it.
func Load(source onnx.Source, network []byte) (*Model, error) {
	net, err := source.Load("the fingerprint network", network, "input", "output")
	if err != nil {
		return nil, err
	}
	return &Model{net}, nil
}

// Close frees the network.
func (m *Model) Close() error { return m.net.Close() }

// Card implements models.Extractor.
func (*Model) Card() models.Card {
	const again = "lift, and touch with the middle of your fingertip again"
	return models.Card{
		Version: "finger-cnn-1", MessageBits: 128, MinSamples: 3, Samples: maxTemplates, Tail: tail,
		Poses: []string{"touch the reader with the middle of your fingertip", again, again, again, again},
	}
}

// Extract implements models.Extractor.
func (m *Model) Extract(frame image.Image) (*models.Sample, error) { return m.ExtractAt(frame, 0) }

// ExtractAt implements models.Scaled. A candidate holds the bits as signs.
func (m *Model) ExtractAt(frame image.Image, dpi float64) (*models.Sample, error) {
	ridges, err := region.Read(frame, dpi)
	if err != nil {
		return nil, err
	}
	defer ridges.Wipe()
	centre := region.Reference(ridges)
	crops := vec.NewMatrix(len(turns), region.Planes*region.Side*region.Side)
	defer clear(crops.Data)
	for i, degrees := range turns {
		region.Crop(crops.Row(i), ridges, centre, ridge.Turn(degrees*math.Pi/180), region.Side, region.Step)
	}
	if region.Shown(crops.Row(0)) < minShown {
		return nil, errOffCentre
	}
	outputs, err := m.net.Run(crops.Data, int64(crops.Rows), region.Planes, region.Side, region.Side)
	if err != nil {
		return nil, fmt.Errorf("the fingerprint network failed: %w", err)
	}
	defer clear(outputs[0])
	if len(outputs[0]) != crops.Rows*features {
		return nil, fmt.Errorf("the fingerprint network does not give %d features", features)
	}
	candidates := vec.NewMatrix(crops.Rows, Bits)
	for i := range candidates.Rows {
		quantise(candidates.Row(i), outputs[0][i*features:])
	}
	return &models.Sample{Candidates: candidates}, nil
}

// quantise gives each feature the Gray code 00, 01, 11 or 10, as it passes
// -limit, 0 and limit. The bits become the signs of a unit vector.
func quantise(bits, values []float32) {
	for i := range bits {
		v := values[i/2]
		if bits[i] = -1; i%2 == 0 && v > 0 || i%2 == 1 && v > -limit && v <= limit {
			bits[i] = 1
		}
	}
	vec.Normalize(bits)
}
