package vec

import "math"

// Dot returns the inner product of two vectors of one length.
func Dot(a, b []float32) float32 { return dot(a, b[:len(a)]) }

// AddScaled adds scale times x to dst. x is at least as long as dst.
func AddScaled(dst []float32, scale float32, x []float32) { addScaled(dst, scale, x[:len(dst)]) }

// Normalize scales v to unit length. It leaves a zero vector alone.
func Normalize(v []float32) {
	norm := math.Sqrt(float64(Dot(v, v)))
	if norm == 0 {
		return
	}
	scale := float32(1 / norm)
	for i := range v {
		v[i] *= scale
	}
}

func dotPortable(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for len(a) >= 4 && len(b) >= 4 {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
		a, b = a[4:], b[4:]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + s2 + s3
}

func addScaledPortable(dst []float32, scale float32, x []float32) {
	for i, v := range x {
		dst[i] += scale * v
	}
}

// Abs drops the sign of each value.
func Abs(v []float32) {
	for i, x := range v {
		v[i] = math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
	}
}
