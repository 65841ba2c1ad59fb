//go:build !amd64 || purego

package bch

func scan(xs, ys []uint64, q *query) int { return scanPortable(xs, ys, q) }
