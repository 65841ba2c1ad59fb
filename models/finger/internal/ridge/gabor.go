package ridge

import (
	"math"
	"sync"

	"keyprint/internal/vec"
)

// Filters work on the image at 250 dpi, which still holds the ridges' first harmonic.
const (
	stride = Pitch / 2 // pixels from cell to cell
	side   = 16        // of a filter
	centre = side / 2

	bankTurns = 12
	// The steered filters, from 6.3 to 14 pixels a ridge at 500 dpi.
	steeredTurns, steeredPaces = 48, 9
	slowest, paceRatio         = 0.9, 1.105 // radians a pixel
)

// bankPaces cover adults' and children's ridges between them.
var bankPaces = [...]float64{1.15, 1.6}

// gabor fills two rows with a complex filter that gives a unit cosine's phase, and
// 1 as its length. across and along are its envelope's deviations, in pixels.
func gabor(re, im []float32, angle, pace, across, along float64) {
	var envelope [side * side]float32
	var total, mean float32
	n := Turn(angle)
	for i := range envelope {
		p := Mul(Point(i%side-centre, i/side-centre), Conj(n))
		if i%side == 0 || i/side == 0 { // they have no opposite
			continue
		}
		u, v := float64(real(p))/across, float64(imag(p))/along
		wave := Turn(-pace * float64(real(p)))
		envelope[i] = float32(math.Exp(-(u*u + v*v) / 2))
		re[i], im[i] = envelope[i]*real(wave), envelope[i]*imag(wave)
		total, mean = total+envelope[i], mean+re[i]
	}
	for i, e := range envelope {
		re[i], im[i] = (re[i]-e*mean/total)*2/total, im[i]*2/total
	}
}

func filters(turns int, paces []float64, across, along float64) vec.Matrix {
	m := vec.NewMatrix(2*turns*len(paces), side*side)
	for i := range m.Rows / 2 {
		gabor(m.Row(2*i), m.Row(2*i+1), (float64(i%turns)/float64(turns)-0.5)*math.Pi, paces[i/turns], across, along)
	}
	return m
}

var bank = sync.OnceValue(func() vec.Matrix { return filters(bankTurns, bankPaces[:], 2.4, 3.2) })

// The steered filters are longer than wide, to bridge creases and dry breaks.
var steered = sync.OnceValue(func() vec.Matrix {
	paces := make([]float64, steeredPaces)
	for i := range paces {
		paces[i] = slowest * math.Pow(paceRatio, float64(i))
	}
	return filters(steeredTurns, paces, 2.3, 3)
})

// steer returns the filter nearest to a wave vector that points to the right.
func steer(wave complex64) (re, im []float32) {
	turn := min(int((Angle(wave)/math.Pi+0.5)*steeredTurns+0.5), steeredTurns-1)
	pace := 0
	for bound, k := float32(slowest*(1+paceRatio)/2), Abs(wave); k > bound && pace < steeredPaces-1; bound *= paceRatio {
		pace++
	}
	i := 2 * (pace*steeredTurns + turn)
	return steered().Row(i), steered().Row(i + 1)
}

// patch copies the pixels around a cell from an image with a margin of centre.
func patch(dst []float32, padded vec.Matrix, x, y int) {
	from := padded.Data[stride*(y*padded.Cols+x):]
	for row := range side {
		*(*[side]float32)(dst[row*side:]) = *(*[side]float32)(from[row*padded.Cols:])
	}
}
