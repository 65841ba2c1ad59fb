package softbch

// These are the loops that run for every candidate. Their twins in assembly
// give the same bits: the conversions to float32 forbid fused multiply-adds.

func permutePortable(dst, src batch, moves []move) {
	for i, m := range moves {
		d, s, f := &dst[i], &src[m.from], m.factor
		d[0], d[1], d[2], d[3] = f*s[0], f*s[1], f*s[2], f*s[3]
		d[4], d[5], d[6], d[7] = f*s[4], f*s[5], f*s[6], f*s[7]
	}
}

// hadamardPortable is the unscaled Walsh-Hadamard transform. len(b) is a power of two.
func hadamardPortable(b batch) {
	for half := 1; half < len(b); half *= 2 {
		for start := 0; start < len(b); start += 2 * half {
			for i := start; i < start+half; i++ {
				x, y := &b[i], &b[i+half]
				for l := range lanes {
					x[l], y[l] = x[l]+y[l], x[l]-y[l]
				}
			}
		}
	}
}

// energiesPortable sets sums[0] to each vector's sum of squares, and sums[1] to
// the same with a weight for each coordinate.
func energiesPortable(sums *[2][lanes]float32, b batch, weights []float32) {
	*sums = [2][lanes]float32{}
	for i, w := range weights {
		for l, x := range &b[i] {
			square := float32(x * x)
			sums[0][l] += square
			sums[1][l] += float32(w * square)
		}
	}
}
