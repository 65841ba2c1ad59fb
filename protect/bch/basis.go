package bch

import (
	"math"
	"math/bits"
)

// A basis is the code, rewritten for one received word so that its k most
// reliable independent positions, the pivots, carry the message.
//
// A row has three parts, each a whole number of words: the other positions,
// most reliable first; the pivots, least reliable first; and the message.
type basis struct {
	code                *Code
	restWords, keyWords int
	width               int // of a row, in words

	rows    []uint64  // row j flips pivot j and no other
	start   []uint64  // where the codeword that agrees with all pivots differs from the word
	weights []float32 // the reliability of each bit in a row's first two parts
	total   float32   // their sum, which is the score of perfect agreement

	order, pivots []int32
	echelon       []uint64
	block         [64]uint64
}

func newBasis(c *Code) basis {
	rest, key := max(words(c.n-c.k), headWords), words(c.k)
	width := rest + 2*key
	return basis{
		code: c, restWords: rest, keyWords: key, width: width,
		rows:    make([]uint64, c.k*width),
		start:   make([]uint64, width),
		weights: make([]float32, 64*(rest+key)),
		order:   make([]int32, c.n),
		pivots:  make([]int32, c.k),
		echelon: make([]uint64, (c.k+1)*key),
	}
}

func (b *basis) row(j int) []uint64 { return b.rows[j*b.width:][:b.width] }

func (b *basis) pivotWeights() []float32 { return b.weights[64*b.restWords:][:b.code.k] }

// load reports false if soft is all zero or not finite.
func (b *basis) load(soft []float32) bool {
	if !b.sort(soft) {
		return false
	}
	rest := b.choosePivots()
	clear(b.rows)
	clear(b.start)
	b.total = 0
	b.gather(soft, rest, 0)
	b.gather(soft, b.pivots, b.restWords)
	b.reduce()
	for j, position := range b.pivots {
		xorIf(b.start, b.row(j), negative(soft[position]))
	}
	return b.total <= math.MaxFloat32
}

func negative(x float32) uint64 { return uint64(math.Float32bits(x) >> 31) }

func magnitudeBits(x float32) uint32 { return math.Float32bits(x) &^ (1 << 31) }

// sort orders the positions by falling reliability, to within 3%: it counts
// them into 32 buckets an octave, which costs far less than comparing.
func (b *basis) sort(soft []float32) bool {
	const buckets, infinity = 512, 0x7f800000
	var top uint32
	for _, x := range soft {
		top = max(top, magnitudeBits(x))
	}
	if top == 0 || top >= infinity {
		return false
	}
	bucket := func(x float32) uint32 { return min((top-magnitudeBits(x))>>18, buckets-1) }
	var next [buckets + 1]int32
	for _, x := range soft {
		next[bucket(x)+1]++
	}
	for i := range buckets {
		next[i+1] += next[i]
	}
	for i, x := range soft {
		b.order[next[bucket(x)]] = int32(i)
		next[bucket(x)]++
	}
	return true
}

// choosePivots moves the first k independent positions from order to pivots,
// and returns the rest.
func (b *basis) choosePivots() []int32 {
	columns, missing, rest := b.code.columns(), b.code.k, b.order[:0]
	clear(b.echelon)
	for _, position := range b.order {
		if missing > 0 && b.independent(columns[int(position)*b.keyWords:][:b.keyWords]) {
			missing--
			b.pivots[missing] = position
		} else {
			rest = append(rest, position)
		}
	}
	return rest
}

// independent adds a column to echelon, whose entry i has i as its lowest bit,
// unless it is a sum of those already there.
func (b *basis) independent(column []uint64) bool {
	v := b.echelon[b.code.k*b.keyWords:]
	copy(v, column)
	for w := range v {
		for v[w] != 0 {
			entry := b.echelon[(64*w+bits.TrailingZeros64(v[w]))*b.keyWords:][:b.keyWords]
			if entry[w] == 0 {
				copy(entry, v)
				return true
			}
			xorIf(v, entry, 1)
		}
	}
	return false
}

// gather copies the positions' columns, signs and weights to a row's words from first on.
func (b *basis) gather(soft []float32, positions []int32, first int) {
	columns := b.code.columns()
	for w := first; len(positions) > 0; w++ {
		chunk := positions[:min(64, len(positions))]
		positions = positions[len(chunk):]
		var signs uint64
		var sum float32
		for i, position := range chunk {
			weight := math.Float32frombits(magnitudeBits(soft[position]))
			b.weights[64*w+i] = weight
			sum += weight
			signs |= negative(soft[position]) << (i & 63)
		}
		b.start[w] = signs
		b.total += sum
		for key := range b.keyWords {
			clear(b.block[len(chunk):])
			for i, position := range chunk {
				b.block[i] = columns[int(position)*b.keyWords+key]
			}
			transpose(&b.block)
			for j := 64 * key; j < min(64*key+64, b.code.k); j++ {
				b.rows[j*b.width+w] = b.block[j%64]
			}
		}
	}
}

// reduce makes the pivots' part of the rows the identity, by Gauss-Jordan elimination.
func (b *basis) reduce() {
	k := b.code.k
	for j := range k {
		b.row(j)[b.restWords+b.keyWords+j/64] = 1 << (j % 64)
	}
	for j := range k {
		pivot, row := 64*b.restWords+j, b.row(j)
		for i := j + 1; wordBit(row, pivot) == 0; i++ {
			xorIf(row, b.row(i), wordBit(b.row(i), pivot))
		}
		for i := range k {
			if other := b.row(i); i != j {
				xorIf(other, row, wordBit(other, pivot))
			}
		}
	}
}

func (b *basis) wipe() {
	clear(b.rows)
	clear(b.start)
	clear(b.weights)
	clear(b.order)
	clear(b.pivots)
	clear(b.echelon)
	clear(b.block[:])
	b.total = 0
}
