//go:build !purego

package vec

import "golang.org/x/sys/cpu"

var (
	useAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	useAVX512 = useAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
)

func dot(a, b []float32) float32 {
	if useAVX2 {
		return dotAVX2(a, b)
	}
	return dotPortable(a, b)
}

func addScaled(dst []float32, scale float32, x []float32) {
	if useAVX2 {
		addScaledAVX2(dst, scale, x)
		return
	}
	addScaledPortable(dst, scale, x)
}

func tile(dst []float32, stride int, a, b []float32, n int) {
	var done int
	switch {
	case useAVX512 && n >= 16:
		done = n &^ 15
		tileAVX512(&dst[0], stride, &a[0], &b[0], n, done)
	case useAVX2 && n >= 8:
		done = n &^ 7
		tileAVX2(&dst[0], stride, &a[0], &b[0], n, done)
	default:
		tilePortable(dst, stride, a, b, n)
		return
	}
	if done == n {
		return
	}
	for i := range tileRows {
		for j := range tileCols {
			dst[i*stride+j] += dotAVX2(a[i*n+done:(i+1)*n], b[j*n+done:])
		}
	}
}

//go:noescape
func dotAVX2(a, b []float32) float32

//go:noescape
func addScaledAVX2(dst []float32, scale float32, x []float32)

// The tile kernels sum the first count of each row's n elements. count is a
// positive multiple of the register's width.

//go:noescape
func tileAVX2(dst *float32, stride int, a, b *float32, n, count int)

//go:noescape
func tileAVX512(dst *float32, stride int, a, b *float32, n, count int)
