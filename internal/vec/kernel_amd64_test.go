//go:build !purego

package vec

import "testing"

func TestKernelsOfOlderProcessors(t *testing.T) {
	avx2, avx512 := useAVX2, useAVX512
	t.Cleanup(func() { useAVX2, useAVX512 = avx2, avx512 })
	useAVX512 = false
	t.Run("without AVX-512", checkKernels)
	useAVX2 = false
	t.Run("portable", checkKernels)
}
