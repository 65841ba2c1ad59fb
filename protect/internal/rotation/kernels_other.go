//go:build !amd64 || purego

package rotation

func permute(dst, src Batch, moves []move) { permutePortable(dst, src, moves) }

func hadamard(b Batch) { hadamardPortable(b) }
