//go:build !purego

package softbch

import "golang.org/x/sys/cpu"

func permute(dst, src batch, moves []move) {
	if cpu.X86.HasAVX2 {
		permuteAVX2(dst[:len(moves)], src[:len(moves)], moves)
	} else {
		permutePortable(dst, src, moves)
	}
}

func hadamard(b batch) {
	if cpu.X86.HasAVX2 {
		hadamardAVX2(b)
	} else {
		hadamardPortable(b)
	}
}

func energies(sums *[2][lanes]float32, b batch, weights []float32) {
	if cpu.X86.HasAVX2 {
		energiesAVX2(sums, b[:len(weights)], weights)
	} else {
		energiesPortable(sums, b, weights)
	}
}

// The slices that these take are never empty.

//go:noescape
func permuteAVX2(dst, src batch, moves []move)

//go:noescape
func hadamardAVX2(b batch)

//go:noescape
func energiesAVX2(sums *[2][lanes]float32, b batch, weights []float32)
