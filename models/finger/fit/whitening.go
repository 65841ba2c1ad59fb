package main

import (
	"math"

	"keyprint/internal/fit"
	"keyprint/internal/vec"
	"keyprint/models/finger/internal/register"
	"keyprint/models/finger/internal/ridge"
)

// fitWhitening keeps a block's energy as it was, since that says how clear the block is.
func fitWhitening(all []subject) error {
	var moments [register.Grains]*fit.Moments
	var energy, count [register.Grains]float64
	for grain := range moments {
		moments[grain] = fit.NewMoments(register.BlockSize)
	}
	for _, s := range only(all, fitted) {
		for _, img := range s.images {
			register.Sample(ridge.Read(img, 500).Map, func(grain int, values []float32) {
				moments[grain].Add(values)
				energy[grain] += float64(vec.Dot(values, values))
				count[grain] += register.BlockSize
			})
		}
	}
	const size = register.BlockSize
	stacked := vec.Affine{Weights: vec.NewMatrix(len(moments)*size, size), Offset: make([]float32, len(moments)*size)}
	for grain, m := range moments {
		whitening, err := fit.Whiten(m, 0, size)
		if err != nil {
			return err
		}
		vec.AddScaled(stacked.Weights.Data[grain*size*size:][:size*size], float32(math.Sqrt(energy[grain]/count[grain])), whitening.Weights.Data)
	}
	return write("internal/register/whitening.bin", stacked.Pack())
}
