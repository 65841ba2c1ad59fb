//go:build !purego

package bch

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512VPOPCNTDQ
)

func scan(xs, ys []uint64, q *query) int {
	switch {
	case hasAVX512:
		return scanAVX512(xs, ys, q)
	case hasAVX2:
		return scanAVX2(xs, ys, q)
	}
	return scanPortable(xs, ys, q)
}

//go:noescape
func scanAVX2(xs, ys []uint64, q *query) int

//go:noescape
func scanAVX512(xs, ys []uint64, q *query) int
