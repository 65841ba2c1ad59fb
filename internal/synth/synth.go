// Package synth draws artificial biometric samples for the demo and the tests.
// An identity number fixes the trait and a capture number fixes the pose, light
// and noise. Nothing here comes from a real person.
package synth

import (
	"math"
	"math/rand/v2"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// A source is a repeatable stream of random numbers.
type source struct{ *rand.Rand }

func newSource(a, b uint64) source {
	// One round of PCG first, so that neighbouring numbers give unrelated streams.
	mix := rand.NewPCG(a, b)
	return source{rand.New(rand.NewPCG(mix.Uint64(), mix.Uint64()))}
}

func (s source) between(low, high float64) float64 { return low + (high-low)*s.Float64() }

// addMottle adds smooth noise with a grain of sigma pixels and the given deviation.
func addMottle(canvas vec.Matrix, rng source, sigma, deviation float64) {
	noise := vec.NewMatrix(canvas.Rows, canvas.Cols)
	for i := range noise.Data {
		noise.Data[i] = rng.Float32() - 0.5
	}
	new(picture.Filter).Blur(noise, noise, picture.Gaussian(sigma))
	vec.Normalize(noise.Data)
	vec.AddScaled(canvas.Data, float32(deviation*math.Sqrt(float64(len(noise.Data)))), noise.Data)
}

// bilinear reads the canvas between its pixels, repeating the edge.
func bilinear(canvas vec.Matrix, x, y float64) float64 {
	x = min(max(x, 0), float64(canvas.Cols)-1.001)
	y = min(max(y, 0), float64(canvas.Rows)-1.001)
	col, row := int(x), int(y)
	fx, fy := x-float64(col), y-float64(row)
	top, bottom := canvas.Row(row)[col:], canvas.Row(row + 1)[col:]
	return (1-fy)*((1-fx)*float64(top[0])+fx*float64(top[1])) + fy*((1-fx)*float64(bottom[0])+fx*float64(bottom[1]))
}
