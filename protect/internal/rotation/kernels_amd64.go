//go:build !purego

package rotation

import "golang.org/x/sys/cpu"

func permute(dst, src Batch, moves []move) {
	if cpu.X86.HasAVX2 {
		permuteAVX2(dst[:len(moves)], src[:len(moves)], moves)
	} else {
		permutePortable(dst, src, moves)
	}
}

func hadamard(b Batch) {
	if cpu.X86.HasAVX2 {
		hadamardAVX2(b)
	} else {
		hadamardPortable(b)
	}
}

// The slices that these take are never empty.

//go:noescape
func permuteAVX2(dst, src Batch, moves []move)

//go:noescape
func hadamardAVX2(b Batch)
