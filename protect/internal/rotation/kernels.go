package rotation

// These loops' twins in assembly give the same bits.

func permutePortable(dst, src Batch, moves []move) {
	for i, m := range moves {
		d, s, f := &dst[i], &src[m.from], m.factor
		d[0], d[1], d[2], d[3] = f*s[0], f*s[1], f*s[2], f*s[3]
		d[4], d[5], d[6], d[7] = f*s[4], f*s[5], f*s[6], f*s[7]
	}
}

// hadamardPortable is the unscaled Walsh-Hadamard transform. len(b) is a power of two.
func hadamardPortable(b Batch) {
	for half := 1; half < len(b); half *= 2 {
		for start := 0; start < len(b); start += 2 * half {
			for i := start; i < start+half; i++ {
				x, y := &b[i], &b[i+half]
				for l := range Lanes {
					x[l], y[l] = x[l]+y[l], x[l]-y[l]
				}
			}
		}
	}
}
