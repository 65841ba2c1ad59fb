package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"

	"keyprint/internal/fit"
	"keyprint/internal/synth"
	"keyprint/internal/vec"
	"keyprint/models/gaps"
	"keyprint/models/internal/crease"
	"keyprint/models/vein/internal/enhance"
)

const (
	dimensions = 1024
	// The hands are far from the identities that tests and the demo use.
	firstHand, hands  = 1_000_000, 1800
	symmetries, draws = 8, 5
	// Which way veins run over a wide area is anatomy that real hands share. So
	// cosines across the grid, up to this order, are drowned in noise and passed over.
	orders  = 6
	drowned = orders * (orders + 1) / 2 * crease.Channels
)

func fitWhitening(path string) error {
	rng, population := rand.New(rand.NewPCG(1, 1)), fit.NewMoments(crease.Features)
	n, waves, features := rng.NormFloat64, broadWaves(), make([]float32, crease.Features)
	var field crease.Field
	for hand := range uint64(hands) {
		frame := synth.Vein(firstHand+hand, 1)
		to, err := gaps.Locate(frame, crease.Side)
		if err != nil {
			return fmt.Errorf("synthetic hand %d: %w", firstHand+hand, err)
		}
		veins := enhance.Veins(enhance.Cut(frame, to))
		for symmetry := range symmetries {
			field.Set(crease.Reflect(veins, symmetry), enhance.Style())
			for range draws {
				field.Read(features, enhance.Grid(crease.Pose{X: 3 * n(), Y: 3 * n(), Turn: 0.07 * n(), Zoom: 0.04 * n()}))
				for wave := range waves.Rows {
					vec.AddScaled(features, float32(0.1*n()), waves.Row(wave))
				}
				population.Add(features)
			}
		}
	}
	whitening, err := fit.Whiten(population, drowned, dimensions)
	if err != nil {
		return err
	}
	return os.WriteFile(path, whitening.Pack(), 0o644)
}

// broadWaves returns, for each channel, the features of each slow cosine.
func broadWaves() vec.Matrix {
	const side = crease.GridSide
	cosine := func(order, at int) float64 { return math.Cos(math.Pi * float64(order) * (float64(at) + 0.5) / side) }
	waves, row := vec.NewMatrix(drowned, crease.Features), 0
	for down := range orders {
		for across := range orders - down {
			for channel := range crease.Channels {
				for point := range side * side {
					waves.Row(row)[point*crease.Channels+channel] = float32(cosine(down, point/side) * cosine(across, point%side))
				}
				row++
			}
		}
	}
	return waves
}
