package sketch

import (
	"math"
	"sync"

	"keyprint/internal/vec"
	"keyprint/protect/bch"
	"keyprint/protect/rs"
)

// One wrong bit spoils a Reed-Solomon symbol, and a quarter of a genuine hash's
// bits are wrong. So each symbol is spelt with more bits than its eight, and is
// read as the spelling that fits them best.
const (
	symbolBits = 32
	symbols    = selected / symbolBits
)

// spellings holds a row of signs for each symbol: its codeword in the extended
// BCH(32,11) code. Any two differ in at least 12 places.
var spellings = sync.OnceValue(func() vec.Matrix {
	inner, err := bch.New(symbolBits, 8)
	if err != nil {
		panic(err) // the sizes are constants
	}
	table := vec.NewMatrix(256, symbolBits)
	for symbol := range table.Rows {
		word := inner.Encode([]byte{byte(symbol), 0})
		for i := range symbolBits {
			table.Row(symbol)[i] = sign(word[i/8] >> (i % 8))
		}
	}
	return table
})

// sizes holds, for each rank, the size that a Gaussian value of that rank is
// expected to have. It is a unit vector.
var sizes = sync.OnceValue(func() []float32 {
	s := make([]float32, selected)
	for rank := range s {
		s[rank] = float32(math.Erfcinv((float64(rank) + 0.5) / selected))
	}
	vec.Normalize(s)
	return s
})

// place deals the ranks out like cards, so that every symbol gets its share of reliable bits.
func place(rank int) int { return rank%symbols*symbolBits + rank/symbols }

// spread returns the signs that spell a message's codeword.
func spread(code *rs.Code, message []byte) []float32 {
	codeword := code.Encode(message)
	defer clear(codeword)
	word := make([]float32, 0, selected)
	for _, symbol := range codeword {
		word = append(word, spellings().Row(int(symbol))...)
	}
	return word
}

// read returns the likeliest symbols of a noisy word, and how far each is ahead of the next likeliest.
func read(word []float32) (codeword []byte, margins []float32) {
	fits := vec.NewMatrix(symbols, spellings().Rows)
	defer clear(fits.Data)
	vec.MulT(fits, vec.Matrix{Rows: symbols, Cols: symbolBits, Data: word}, spellings())
	codeword, margins = make([]byte, symbols), make([]float32, symbols)
	for i := range symbols {
		best, next := float32(-1), float32(-1)
		for symbol, fit := range fits.Row(i) {
			if fit > best {
				best, next, codeword[i] = fit, best, byte(symbol)
			} else if fit > next {
				next = fit
			}
		}
		margins[i] = best - next
	}
	return codeword, margins
}
