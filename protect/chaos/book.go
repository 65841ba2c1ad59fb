package chaos

import (
	"math"

	"keyprint/internal/vec"
)

// Projections is how many values a block is projected to: one for each rate.
const Projections = 64

// levels is the largest magnitude of a projected word's values. Whole numbers
// make every sum exact, and any two words' distance fits 16 bits.
const levels = 500

// A word is a projected entry of the codebook.
type word [Projections]int16

// sad is the sum of absolute differences.
func sad(a, b *word) uint16 {
	var sum int32
	for i, x := range a {
		d := int32(x) - int32(b[i])
		sum += (d ^ d>>31) - d>>31
	}
	return uint16(sum)
}

// A book is the codebook as one key projects and shuffles it.
type book struct {
	origin []uint16 // each word's row in the plain codebook
	words  []word
	sizes  []uint16 // each word's distance from zero
	// A row of pull times a block, with a 1 after it, is larger the nearer their projections are.
	pull vec.Matrix
}

// expand derives from a key the projection, a row for each rate, and the shuffle.
func (k *key) expand(rates *[Projections]float64, words, cols int) (projection vec.Matrix, origin []uint16) {
	main := k.orbit()
	projection = vec.NewMatrix(Projections, cols)
	for i, rate := range rates {
		o, row := settled(main.next(), rate), projection.Row(i)
		var sum float32
		for j := range row {
			row[j] = float32(o.next())
			sum += row[j]
		}
		for j := range row {
			row[j] -= sum / float32(cols) // or all rows would point the same way
		}
	}
	origin = make([]uint16, words)
	for i := range origin {
		j := math.Float64bits(main.next()) >> 12 % uint64(i+1)
		origin[i] = origin[j]
		origin[j] = uint16(i)
	}
	return projection, origin
}

func newBook(k *key, rates *[Projections]float64, plain vec.Matrix) *book {
	projection, origin := k.expand(rates, plain.Rows, plain.Cols)
	back, projected := projection.Transposed(), vec.NewMatrix(plain.Rows, Projections)
	shuffled := vec.NewMatrix(plain.Rows, plain.Cols)
	defer func() { clear(projection.Data); clear(back.Data); clear(projected.Data); clear(shuffled.Data) }()
	for i, row := range origin {
		copy(shuffled.Row(i), plain.Row(int(row)))
	}
	vec.MulT(projected, shuffled, projection)

	const register = 16 // vec.MulT is fastest on whole ones
	b := &book{origin, make([]word, plain.Rows), make([]uint16, plain.Rows), vec.NewMatrix(plain.Rows, (plain.Cols/register+1)*register)}
	vec.MulT(b.pull, projected, back)
	var peak float32
	for _, x := range projected.Data {
		peak = max(peak, x, -x)
	}
	for i := range b.words {
		row := projected.Row(i)
		b.pull.Row(i)[plain.Cols] = -vec.Dot(row, row) / 2
		for j, x := range row {
			b.words[i][j] = int16(math.Round(float64(x * levels / peak)))
		}
		b.sizes[i] = sad(&b.words[i], new(word))
	}
	return b
}

// encode sets code to the nearest word of each block in values.
func (b *book) encode(code []uint16, values []float32) {
	const atOnce = 16 // so that the products stay in the cache
	cols := len(values) / len(code)
	blocks, nearness := vec.NewMatrix(atOnce, b.pull.Cols), vec.NewMatrix(atOnce, b.pull.Rows)
	defer clear(blocks.Data)
	defer clear(nearness.Data)
	for first := 0; first < len(code); first += atOnce {
		count := min(atOnce, len(code)-first)
		for i := range count {
			blocks.Row(i)[copy(blocks.Row(i), values[(first+i)*cols:][:cols])] = 1
		}
		vec.MulT(nearness, blocks, b.pull)
		for i := range count {
			code[first+i] = uint16(largest(nearness.Row(i)))
		}
	}
}

func largest(v []float32) (at int) {
	best := v[0]
	for i, x := range v {
		if x > best {
			at, best = i, x
		}
	}
	return at
}

func (b *book) wipe() {
	clear(b.origin)
	clear(b.words)
	clear(b.sizes)
	clear(b.pull.Data)
}
