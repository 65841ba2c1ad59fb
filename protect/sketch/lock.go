package sketch

import (
	"cmp"
	"slices"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/rs"
)

// A lock holds, for each rank of reliability, which bit of the hash has it, and
// that bit's sign times the codeword's.
type lock struct {
	code   *rs.Code
	key    [selected]uint16
	offset [selected]float32
}

// unmask returns the codeword as a candidate shows it: each sign is weighed by
// both reliabilities. Its product with the true word is a cosine.
func (l *lock) unmask(candidate []float32) []float32 {
	word, sizes := make([]float32, selected), sizes()
	for rank, index := range &l.key {
		word[place(rank)] = candidate[index]
	}
	vec.Normalize(word)
	for rank, offset := range &l.offset {
		word[place(rank)] *= offset * sizes[rank]
	}
	return word
}

func (l *lock) Release(candidates vec.Matrix, threshold float32, confirm func([]byte) bool) []byte {
	if candidates.Cols != HashBits {
		return nil
	}
	for i := range candidates.Rows {
		if message := l.decode(candidates.Row(i), threshold, confirm); message != nil {
			return message
		}
	}
	return nil
}

// decode is generalised minimum distance decoding: it erases more and more of
// the least certain symbols, since an erasure costs the code half as much as an error.
func (l *lock) decode(candidate []float32, threshold float32, confirm func([]byte) bool) []byte {
	word := l.unmask(candidate)
	defer clear(word)
	codeword, margins := read(word)
	defer clear(codeword)
	defer clear(margins)
	doubtful := make([]int, symbols)
	for i := range doubtful {
		doubtful[i] = i
	}
	slices.SortFunc(doubtful, func(a, b int) int { return cmp.Compare(margins[a], margins[b]) })
	checks := symbols - l.code.K()
	for erasures := checks % 2; erasures <= checks; erasures += 2 {
		message, err := l.code.Decode(codeword, doubtful[:erasures])
		if err != nil {
			continue
		}
		clean := spread(l.code, message)
		near := vec.Dot(word, clean) >= threshold
		clear(clean)
		if near && confirm(message) {
			return message
		}
		clear(message)
	}
	return nil
}

func (l *lock) Score(candidates vec.Matrix, message []byte) float32 {
	if candidates.Rows == 0 || candidates.Cols != HashBits || len(message) != l.code.K() {
		return 0
	}
	clean := spread(l.code, message)
	defer clear(clean)
	best := float32(-1)
	for i := range candidates.Rows {
		word := l.unmask(candidates.Row(i))
		if score := vec.Dot(word, clean); score > best { // unlike max, passes over NaN
			best = score
		}
		clear(word)
	}
	return best
}

// Link compares the offsets if the keys are unknown. With them, it correlates
// how reliable each record holds the bits that both selected.
func (l *lock) Link(other protect.Lock, keys bool) float32 {
	o, ok := other.(*lock)
	switch {
	case !ok:
		return 0
	case !keys:
		return vec.Dot(l.offset[:], o.offset[:]) / selected
	}
	a, b := l.contrast(), o.contrast()
	defer clear(a)
	defer clear(b)
	return vec.Dot(a, b)
}

// contrast is a unit vector of how far each selected bit's squared size lies from the mean.
func (l *lock) contrast() []float32 {
	c := make([]float32, HashBits)
	for rank, size := range sizes() {
		c[l.key[rank]] = size*size - 1.0/selected
	}
	vec.Normalize(c)
	return c
}

// Wipe leaves offsets of zero, under which every candidate scores zero.
func (l *lock) Wipe() {
	clear(l.key[:])
	clear(l.offset[:])
}
