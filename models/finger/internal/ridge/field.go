package ridge

import (
	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// A desk lends the working memory for reading one print, and wipes it all at the end.
type desk struct {
	w, h   int // in cells
	filter picture.Filter
	lent   []vec.Matrix
}

func (d *desk) matrix(rows, cols int) vec.Matrix {
	m := vec.NewMatrix(rows, cols)
	d.lent = append(d.lent, m)
	return m
}

// plane returns a number for each cell.
func (d *desk) plane() vec.Matrix { return d.matrix(d.h, d.w) }

func (d *desk) wipe() {
	d.filter.Wipe()
	for _, m := range d.lent {
		clear(m.Data)
	}
}

// blurred returns a new plane, smoothed over sigma of its own steps.
func (d *desk) blurred(m vec.Matrix, sigma float64) vec.Matrix {
	smooth := d.matrix(m.Rows, m.Cols)
	d.filter.Blur(smooth, m, picture.Gaussian(sigma))
	return smooth
}

// A field holds a vector for each cell.
type field struct{ x, y vec.Matrix }

func (d *desk) field() field { return field{d.plane(), d.plane()} }

func (f field) at(i int) complex64 { return complex(f.x.Data[i], f.y.Data[i]) }

func (f field) set(i int, v complex64) { f.x.Data[i], f.y.Data[i] = real(v), imag(v) }

func (d *desk) smoothed(f field, sigma float64) field {
	return field{d.blurred(f.x, sigma), d.blurred(f.y, sigma)}
}

// ramp rises from 0 at low to 1 at high.
func ramp(x, low, high float32) float32 { return min(max((x-low)/(high-low), 0), 1) }
