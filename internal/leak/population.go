package main

import (
	"math/rand/v2"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
)

// A belief is what other people say of a record's signs s: their log-likelihood
// is field·s + s·coupling·s/2.
type belief struct {
	field    []float32
	coupling vec.Matrix // its diagonal is zero
	// probes are the population's mean and main directions, turned.
	probes vec.Matrix
}

// A population holds each person's vectors, at unit variance, and the sum of their moments.
type population struct {
	people map[int]vec.Matrix
	sum    moments
	// own sums the squares of each person's moments, which tells their noise from their signal.
	own [2]float64
}

// moments are the mean, and the mean outer product less the identity.
type moments [2]vec.Matrix

func momentsOf(vectors vec.Matrix) moments {
	columns, share := vectors.Transposed(), 1/float32(vectors.Rows)
	m := moments{vec.NewMatrix(1, vectors.Cols), times(columns, columns)}
	vec.AddScaled(m[1].Data, share-1, m[1].Data)
	for i := range vectors.Rows {
		vec.AddScaled(m[0].Data, share, vectors.Row(i))
	}
	for i := range vectors.Cols {
		m[1].Row(i)[i]--
	}
	return m
}

func square(m vec.Matrix) (sum float64) {
	for i := range m.Rows {
		sum += float64(vec.Dot(m.Row(i), m.Row(i)))
	}
	return sum
}

func newPopulation(people map[int]vec.Matrix) *population {
	p := &population{people: people}
	for _, vectors := range people {
		for order, m := range momentsOf(vectors) {
			if p.sum[order].Rows == 0 {
				p.sum[order] = vec.NewMatrix(m.Rows, m.Cols)
			}
			vec.AddScaled(p.sum[order].Data, 1, m.Data)
			p.own[order] += square(m)
		}
	}
	return p
}

// poses is how many alignments of a sample stand in for the people whom a set lacks.
const poses = 8

// vectorsOf makes a template of each sample, in its first alignment and some others.
func vectorsOf(model models.Model, all []subject, rng *rand.Rand) (map[int]vec.Matrix, error) {
	people := map[int]vec.Matrix{}
	for _, s := range all {
		vectors := people[s.person]
		for _, sample := range s.samples {
			for i := range min(poses, sample.Candidates.Rows) {
				posed := row(sample.Candidates.Row(min(i, 1) * rng.IntN(sample.Candidates.Rows)))
				v, err := model.Template([]*models.Sample{{Candidates: posed}})
				if err != nil {
					return nil, err
				}
				standardise(v)
				push(&vectors, v)
			}
		}
		people[s.person] = vectors
	}
	return people, nil
}

// directions is how many of the population's main directions serve as probes.
const directions = 4

// believe leaves the record's owner out, and shrinks each moment by the share of it that is noise.
func (p *population) believe(h *held, owner int, rng *rand.Rand) belief {
	others, n := float64(len(p.people)-1), len(h.sizes)
	var m moments
	for order, own := range momentsOf(p.people[owner]) {
		sum := own
		sum.Data = slices.Clone(p.sum[order].Data)
		vec.AddScaled(sum.Data, -1, own.Data)
		shared := max(1-(p.own[order]-square(own))/square(sum), 0.01) * others / (others - 1)
		vec.AddScaled(sum.Data, float32(shared/others)-1, sum.Data)
		m[order] = times(sum, h.turn)
	}
	b := belief{field: slices.Clone(m[0].Data), coupling: times(m[1].Transposed(), h.turn), probes: m[0]}

	main := noise(directions, n, rng)
	for range 30 {
		main = times(main, b.coupling)
		for i := range main.Rows {
			for j := range i {
				vec.AddScaled(main.Row(i), -vec.Dot(main.Row(i), main.Row(j)), main.Row(j))
			}
			vec.Normalize(main.Row(i))
		}
	}
	for i := range main.Rows {
		push(&b.probes, main.Row(i))
	}
	for i, size := range h.sizes {
		b.field[i] *= size
		for j, other := range h.sizes {
			b.coupling.Row(i)[j] *= size * other
		}
		b.coupling.Row(i)[i] = 0
	}
	return b
}

func noise(rows, cols int, rng *rand.Rand) vec.Matrix {
	m := vec.NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(rng.NormFloat64())
	}
	return m
}
