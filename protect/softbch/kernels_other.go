//go:build !amd64 || purego

package softbch

func energies(sums *[2][lanes]float32, b batch, weights []float32) {
	energiesPortable(sums, b, weights)
}
