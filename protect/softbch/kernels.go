package softbch

// This loop runs for every candidate. Its twin in assembly
// gives the same bits: the conversions to float32 forbid fused multiply-adds.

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
