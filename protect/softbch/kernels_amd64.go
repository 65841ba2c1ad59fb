//go:build !purego

package softbch

import "golang.org/x/sys/cpu"

func energies(sums *[2][lanes]float32, b batch, weights []float32) {
	if cpu.X86.HasAVX2 {
		energiesAVX2(sums, b[:len(weights)], weights)
	} else {
		energiesPortable(sums, b, weights)
	}
}

// The slices that this takes are never empty.

//go:noescape
func energiesAVX2(sums *[2][lanes]float32, b batch, weights []float32)
