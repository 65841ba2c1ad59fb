package ridge

import (
	"sync"
	"sync/atomic"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// A desk lends the working memory for reading one print, and wipes it all at the end.
type desk struct {
	w, h int // in cells
	// There is a filter for each of two goroutines. Only the first may borrow.
	filters [2]picture.Filter
	lent    [][]float32
	used    int
}

// spare is a wiped desk, or nil. Fresh memory would cost a quarter of the time,
// and the daemon collects garbage too often for a sync.Pool to keep one.
var spare atomic.Pointer[desk]

// Shrink lets go of the working memory that is kept between prints.
func Shrink() { spare.Store(nil) }

// matrix returns zeros. Every print asks for the same sequence, so each reuses its own place.
func (d *desk) matrix(rows, cols int) vec.Matrix {
	if d.used == len(d.lent) {
		d.lent = append(d.lent, nil)
	}
	if cap(d.lent[d.used]) < rows*cols {
		d.lent[d.used] = make([]float32, rows*cols)
	}
	d.lent[d.used] = d.lent[d.used][:rows*cols]
	d.used++
	return vec.Matrix{Rows: rows, Cols: cols, Data: d.lent[d.used-1]}
}

// plane returns a number for each cell.
func (d *desk) plane() vec.Matrix { return d.matrix(d.h, d.w) }

// release wipes the desk, which must not be used again.
func (d *desk) release() {
	d.filters[0].Wipe()
	d.filters[1].Wipe()
	for _, data := range d.lent[:d.used] {
		clear(data)
	}
	d.used = 0
	spare.Store(d)
}

// blurred returns a new plane, smoothed over sigma of its own steps.
func (d *desk) blurred(m vec.Matrix, sigma float64) vec.Matrix {
	smooth := d.matrix(m.Rows, m.Cols)
	d.filters[0].Blur(smooth, m, picture.Gaussian(sigma))
	return smooth
}

// A field holds a vector for each cell.
type field struct{ x, y vec.Matrix }

func (d *desk) field() field { return field{d.plane(), d.plane()} }

func (f field) at(i int) complex64 { return complex(f.x.Data[i], f.y.Data[i]) }

func (f field) set(i int, v complex64) { f.x.Data[i], f.y.Data[i] = real(v), imag(v) }

func (d *desk) smoothed(f field, sigma float64) field {
	from, to := [2]vec.Matrix{f.x, f.y}, [2]vec.Matrix{d.plane(), d.plane()}
	Both(2, func(i int) { d.filters[i].Blur(to[i], from[i], picture.Gaussian(sigma)) })
	return field{to[0], to[1]}
}

// Both runs f for each i below n, which is at most two, at the same time.
func Both(n int, f func(i int)) {
	var other sync.WaitGroup
	if n > 1 {
		other.Go(func() { f(1) })
	}
	if n > 0 {
		f(0)
	}
	other.Wait()
}

// rows calls f for the rows of cells from first up to end, the upper and the lower half at the same time.
func rows(first, end int, f func(half, y int)) {
	bounds := [3]int{first, (first + end) / 2, end}
	Both(2, func(half int) {
		for y := bounds[half]; y < bounds[half+1]; y++ {
			f(half, y)
		}
	})
}

// ramp rises from 0 at low to 1 at high.
func ramp(x, low, high float32) float32 { return min(max((x-low)/(high-low), 0), 1) }
