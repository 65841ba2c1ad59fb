//go:build !amd64 || purego

package vec

func dot(a, b []float32) float32 { return dotPortable(a, b) }

func addScaled(dst []float32, scale float32, x []float32) { addScaledPortable(dst, scale, x) }

func tile(dst []float32, stride int, a, b []float32, n int) { tilePortable(dst, stride, a, b, n) }
