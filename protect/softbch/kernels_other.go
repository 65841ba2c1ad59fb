//go:build !amd64 || purego

package softbch

func permute(dst, src batch, moves []move) { permutePortable(dst, src, moves) }

func hadamard(b batch) { hadamardPortable(b) }

func energies(sums *[2][lanes]float32, b batch, weights []float32) {
	energiesPortable(sums, b, weights)
}
