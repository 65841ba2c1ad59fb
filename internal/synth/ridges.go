package synth

import (
	"math"
	"sync"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// Ridges grow at half the resolution, where each step is 16 times cheaper.
const (
	growCols, growRows = TipWidth / 2, TipHeight / 2
	growSteps          = 10

	reach        = 5 // a kernel's radius
	kernelRows   = 2*reach + 1
	kernelCols   = 12 // padded, so that a row is copied in whole vectors
	kernelAngles = 48
	kernelSizes  = 12
)

// gabors holds a filter for each direction and period, with a gain of 1 on its own wave.
var gabors = sync.OnceValue(func() vec.Matrix {
	bank := vec.NewMatrix(kernelAngles*kernelSizes, kernelRows*kernelCols)
	for n := range bank.Rows {
		sin, cos := math.Sincos(math.Pi * float64(n/kernelSizes) / kernelAngles)
		period := (minPeriod + (maxPeriod-minPeriod)*float64(n%kernelSizes)/(kernelSizes-1)) / 2
		var window, wave [kernelRows * kernelCols]float32
		var total float32
		for i := range window {
			x, y := float64(i%kernelCols-reach), float64(i/kernelCols-reach)
			along, across := (x*cos+y*sin)/period, (y*cos-x*sin)/period
			if x <= reach {
				window[i] = float32(math.Exp(-along*along/(2*0.38*0.38) - across*across/(2*0.42*0.42)))
			}
			wave[i] = float32(math.Cos(2 * math.Pi * across))
			total += window[i]
		}
		kernel, mean := bank.Row(n), vec.Dot(window[:], wave[:])/total
		for i := range kernel {
			kernel[i] = window[i] * (wave[i] - mean)
		}
		gain := vec.Dot(kernel, wave[:])
		for i := range kernel {
			kernel[i] /= gain
		}
	}
	return bank
})

// gaborAt returns the row of gabors that suits p.
func (f *flow) gaborAt(p Point) int {
	angle := int(f.angle(p)/math.Pi*kernelAngles+0.5) % kernelAngles
	return angle*kernelSizes + int((f.spacing(p)-minPeriod)/(maxPeriod-minPeriod)*(kernelSizes-1)+0.5)
}

// growRidges filters scattered seeds again and again along the flow, until ridges
// fill the skin. Minutiae form where ridges spread, and where patches meet out of step.
func growRidges(f *flow, rng source) vec.Matrix {
	const stride = growCols + kernelCols
	canvas := make([]float32, stride*(growRows+2*reach))
	for range int(rng.between(5000, 16000)) {
		canvas[(reach+rng.IntN(growRows))*stride+reach+rng.IntN(growCols)] = float32(4 * rng.sign())
	}
	// The flow is slow to compute and changes slowly, so four pixels share a filter.
	choice := make([]int, growCols/2*growRows/2)
	for i := range choice {
		choice[i] = f.gaborAt(Point{float64(i/(growRows/2)*4 + 1), float64(i%(growRows/2)*4 + 1)})
	}

	bank, ridges := gabors(), vec.NewMatrix(growRows, growCols)
	// In a strip as wide as a kernel, each pixel's surroundings are one vector.
	strip := make([]float32, kernelCols*(growRows+2*reach))
	for step := range growSteps {
		for x := range growCols {
			if step%2 == 1 { // columns change in place, so sweep both ways in turn
				x = growCols - 1 - x
			}
			for y := range growRows + 2*reach {
				row := [kernelCols]float32(canvas[y*stride+x:])
				*(*[kernelCols]float32)(strip[y*kernelCols:]) = row
			}
			for y := range growRows {
				v := vec.Dot(bank.Row(choice[x/2*(growRows/2)+y/2]), strip[y*kernelCols:])
				ridges.Data[y*growCols+x] = v
				// Faint ridges gain, and strong ones level off at 1.
				canvas[(y+reach)*stride+x+reach] = 5 * v / float32(math.Sqrt(float64(1+25*v*v)))
			}
		}
	}
	return ridges
}

// doubled returns src at twice the size. A windowed sinc keeps a short wave round.
func doubled(src vec.Matrix) vec.Matrix {
	dst := vec.NewMatrix(2*src.Rows, 2*src.Cols)
	for y := range src.Rows {
		row := dst.Row(2 * y)
		for x, v := range src.Row(y) {
			row[2*x] = v
		}
	}
	new(picture.Filter).Blur(dst, dst, []float32{0.024, 0, -0.135, 0, 0.611, 1, 0.611, 0, -0.135, 0, 0.024})
	return dst
}
