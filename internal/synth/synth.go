// Package synth draws artificial biometric samples for the demo, the tests and
// training. An identity number fixes the trait and a capture number fixes the
// pose, light and noise. Nothing here comes from a real person.
package synth

import (
	"math"
	"math/rand/v2"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// A Point is a position in pixels, with Y down. Pixel (0, 0) is centred on (0, 0).
type Point struct{ X, Y float64 }

// A source is a repeatable stream of random numbers.
type source struct{ *rand.Rand }

func newSource(a, b uint64) source {
	// One round of PCG first, so that neighbouring numbers give unrelated streams.
	mix := rand.NewPCG(a, b)
	return source{rand.New(rand.NewPCG(mix.Uint64(), mix.Uint64()))}
}

func (s source) between(low, high float64) float64 { return low + (high-low)*s.Float64() }

// sign returns 1 or -1.
func (s source) sign() float64 { return float64(2*s.IntN(2) - 1) }

// A swell is a smooth random function of position, with a mean of 0 and a
// deviation of 1. It is a sum of plane waves.
type swell [6]struct{ kx, ky, phase float64 }

// newSwell takes the typical wavelength, in pixels.
func newSwell(rng source, wavelength float64) (s swell) {
	for i := range s {
		sin, cos := math.Sincos(rng.between(0, math.Pi))
		k := 2 * math.Pi / wavelength * rng.between(0.6, 1.4)
		s[i].kx, s[i].ky, s[i].phase = k*cos, k*sin, rng.between(0, 2*math.Pi)
	}
	return s
}

func (s *swell) at(p Point) (sum float64) {
	for _, wave := range s {
		// A parabola for each half wave is near enough to a sine, and much quicker.
		t := (wave.kx*p.X + wave.ky*p.Y + wave.phase) / (2 * math.Pi)
		t = 2*(t-math.Floor(t)) - 1
		sum += 4 * t * (1 - math.Abs(t))
	}
	return sum / math.Sqrt(float64(len(s))*8/15)
}

// ramp rises smoothly from 0 at from to 1 at to.
func ramp(x, from, to float64) float64 {
	t := min(max((x-from)/(to-from), 0), 1)
	return t * t * (3 - 2*t)
}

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
