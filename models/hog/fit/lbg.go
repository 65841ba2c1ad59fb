package main

import (
	"math/rand/v2"
	"os"

	"keyprint/internal/vec"
	"keyprint/models/hog"
	"keyprint/models/internal/trial"
)

const (
	words = 1024
	// A size of codebook is done when a pass lowers the distortion by less than this share.
	settled = 0.003
)

func fitCodebook(palms []trial.Palm) error {
	blocks := vec.Matrix{Cols: hog.BlockSize}
	for _, p := range palms {
		for _, sample := range trial.Extract(hog.Palm(true), p.Enrol[0], p.Probe[0]) {
			blocks.Data, blocks.Rows = append(blocks.Data, sample.Candidates.Row(0)...), blocks.Rows+hog.Blocks
		}
	}
	book := vec.Affine{Weights: lbg(blocks, words), Offset: make([]float32, words)}
	return os.WriteFile("models/hog/codebook.bin", book.Pack(), 0o644)
}

// lbg is the Linde-Buzo-Gray algorithm: split every word in two, let them settle, and repeat.
func lbg(points vec.Matrix, size int) vec.Matrix {
	random, book := rand.New(rand.NewPCG(1, 1)), vec.NewMatrix(1, points.Cols)
	for {
		for last, now := 0.0, lloyd(book, points); last == 0 || last-now > settled*now; {
			last, now = now, lloyd(book, points)
		}
		if book.Rows >= size {
			return book
		}
		book.Data, book.Rows = append(book.Data, book.Data...), 2*book.Rows
		for i := range book.Data {
			book.Data[i] += 1e-5 * float32(random.NormFloat64())
		}
	}
}

// lloyd moves each word to the mean of the points that are nearest to it, and returns the distortion before.
func lloyd(book, points vec.Matrix) (distortion float64) {
	sums, counts, squares := vec.NewMatrix(book.Rows, book.Cols), make([]float32, book.Rows), make([]float32, book.Rows)
	for w := range squares {
		squares[w] = vec.Dot(book.Row(w), book.Row(w))
	}
	for i := range points.Rows {
		point, nearest, least := points.Row(i), 0, float32(0)
		for w, square := range squares {
			if d := square - 2*vec.Dot(point, book.Row(w)); w == 0 || d < least {
				nearest, least = w, d
			}
		}
		distortion += float64(least + vec.Dot(point, point))
		vec.AddScaled(sums.Row(nearest), 1, point)
		counts[nearest]++
	}
	for w, count := range counts {
		if count > 0 {
			clear(book.Row(w))
			vec.AddScaled(book.Row(w), 1/count, sums.Row(w))
		}
	}
	return distortion
}
