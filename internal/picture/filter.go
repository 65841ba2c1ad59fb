package picture

import (
	"math"

	"keyprint/internal/vec"
)

// Gaussian returns the weights of a blur of sigma pixels, for Blur.
func Gaussian(sigma float64) []float32 {
	radius := int(math.Ceil(2.5 * sigma))
	weights := make([]float32, 2*radius+1)
	var sum float32
	for i := range weights {
		d := float64(i-radius) / sigma
		weights[i] = float32(math.Exp(-d * d / 2))
		sum += weights[i]
	}
	for i := range weights {
		weights[i] /= sum
	}
	return weights
}

// A Filter convolves images whose edges continue as in a mirror. It keeps its
// working memory between calls, so one goroutine owns it and wipes it.
type Filter struct{ padded, sum []float32 }

// Wipe erases what the filter remembers of images.
func (f *Filter) Wipe() {
	clear(f.padded[:cap(f.padded)])
	clear(f.sum[:cap(f.sum)])
}

// Blur applies an odd number of weights down and then across. dst may be src.
func (f *Filter) Blur(dst, src vec.Matrix, weights []float32) {
	f.Apply(dst, src, vec.Matrix{Rows: len(weights), Cols: 1, Data: weights})
	f.Apply(dst, dst, vec.Matrix{Rows: 1, Cols: len(weights), Data: weights})
}

// Apply sets each pixel of dst to the inner product of kernel, whose sides are
// odd, with the part of src that is centred there. dst may be src.
func (f *Filter) Apply(dst, src, kernel vec.Matrix) {
	if src.Rows == 0 || src.Cols == 0 {
		return // it has no edge to mirror
	}
	stride, rows := src.Cols+kernel.Cols-1, src.Rows+kernel.Rows-1
	f.padded = grow(f.padded, stride*rows)
	margin := kernel.Cols / 2
	for y := range rows {
		from, to := src.Row(mirror(y-kernel.Rows/2, src.Rows)), f.padded[y*stride:][:stride]
		copy(to[margin:], from)
		for x := range margin {
			to[x] = from[mirror(x-margin, src.Cols)]
			to[margin+src.Cols+x] = from[mirror(src.Cols+x, src.Cols)]
		}
	}
	// With the margins left in, each weight is one long vector operation.
	f.sum = grow(f.sum, stride*(src.Rows-1)+src.Cols)
	clear(f.sum)
	for y := range kernel.Rows {
		for x, weight := range kernel.Row(y) {
			if weight != 0 {
				vec.AddScaled(f.sum, weight, f.padded[y*stride+x:])
			}
		}
	}
	for y := range src.Rows {
		copy(dst.Row(y), f.sum[y*stride:])
	}
}

func grow(buffer []float32, n int) []float32 {
	if n <= cap(buffer) {
		return buffer[:n]
	}
	clear(buffer[:cap(buffer)])
	return make([]float32, n)
}

// mirror folds i into [0, n).
func mirror(i, n int) int {
	for i < 0 || i >= n {
		if i < 0 {
			i = -1 - i
		} else {
			i = 2*n - 1 - i
		}
	}
	return i
}
