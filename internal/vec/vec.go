package vec

import "math"

// Dot returns the inner product of two vectors of one length.
func Dot(a, b []float32) float32 {
	var sum float32
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// Normalize scales v to unit length. It leaves a zero vector alone.
func Normalize(v []float32) {
	norm := float32(math.Sqrt(float64(Dot(v, v))))
	if norm == 0 {
		return
	}
	for i := range v {
		v[i] /= norm
	}
}

// MulT sets dst[i][j] to the inner product of row i of a and row j of b.
func MulT(dst, a, b Matrix) {
	for i := range a.Rows {
		for j := range b.Rows {
			dst.Row(i)[j] = Dot(a.Row(i), b.Row(j))
		}
	}
}
