package chaos

import (
	"math"
	"sync"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/internal/gate"
)

type lock struct {
	scheme  Scheme
	key     key
	message gate.Message
	code    []uint16 // nil once wiped

	// Each is made when it is first needed.
	keyed                     *book
	table                     []uint16 // from each enrolled block to every word
	estimate                  []float32
	keying, tabling, guessing sync.Once
}

func (l *lock) book() *book {
	l.keying.Do(func() { l.keyed = newBook(&l.key, l.scheme.Rates, l.scheme.Codebook()) })
	return l.keyed
}

func (l *lock) Code(candidates vec.Matrix) []uint16 {
	size := l.scheme.Parts * l.scheme.Blocks
	code := make([]uint16, 0, candidates.Rows*size)
	for i := range candidates.Rows {
		if row := candidates.Row(i); l.scheme.usable(row) {
			code = code[:len(code)+size]
			l.book().encode(code[len(code)-size:], row)
		}
	}
	return code
}

// Compare tabulates the distances, which pays after some fifty samples.
func (l *lock) Compare(code []uint16) float32 {
	words := l.book().words
	l.tabling.Do(func() {
		l.table = make([]uint16, 0, len(l.code)*len(words))
		for _, enrolled := range l.code {
			for i := range words {
				l.table = append(l.table, sad(&words[enrolled], &words[i]))
			}
		}
	})
	return l.score(code, func(block int, index uint16) uint16 { return l.table[block*len(words)+int(index)] })
}

func (l *lock) compareOnce(code []uint16) float32 {
	words := l.book().words
	return l.score(code, func(block int, index uint16) uint16 { return sad(&words[l.code[block]], &words[index]) })
}

// score is 1 less the fused distance. A part's distance is its nearest
// candidate's, as a share of the most that words of those sizes could differ.
func (l *lock) score(code []uint16, distance func(block int, index uint16) uint16) float32 {
	s, sizes := l.scheme, l.book().sizes
	if l.code == nil || len(code) < len(l.code) {
		return -1
	}
	sum, product := 0.0, 1.0
	for part := range s.Parts {
		sums := make([]struct{ apart, most int }, len(code)/len(l.code))
		for block := part * s.Blocks; block < (part+1)*s.Blocks; block++ {
			for i := range sums {
				index := code[i*len(l.code)+block]
				sums[i].apart += int(distance(block, index))
				sums[i].most += int(sizes[index]) + int(sizes[l.code[block]])
			}
		}
		nearest := 1.0
		for _, candidate := range sums {
			nearest = min(nearest, float64(candidate.apart)/float64(candidate.most))
		}
		sum, product = sum+nearest, product*nearest
	}
	if s.Product {
		return float32(1 - math.Pow(product, 1/float64(s.Parts)))
	}
	return float32(1 - sum/float64(s.Parts))
}

func (l *lock) Score(candidates vec.Matrix, _ []byte) float32 {
	code := l.Code(candidates)
	defer clear(code)
	return l.compareOnce(code)
}

func (l *lock) Release(candidates vec.Matrix, threshold float32, confirm func([]byte) bool) []byte {
	return l.message.Release(l.Score(candidates, nil), threshold, confirm)
}

// Link, with keys, is the cosine between the two codes' plain words.
func (l *lock) Link(other protect.Lock, keys bool) float32 {
	o := other.(*lock)
	if !keys {
		return l.compareOnce(o.code)
	}
	return vec.Dot(l.guess(), o.guess())
}

func (l *lock) guess() []float32 {
	l.guessing.Do(func() {
		plain := l.scheme.Codebook()
		l.estimate = make([]float32, 0, len(l.code)*plain.Cols)
		for _, index := range l.code {
			l.estimate = append(l.estimate, plain.Row(int(l.book().origin[index]))...)
		}
		vec.Normalize(l.estimate)
	})
	return l.estimate
}

func (l *lock) Wipe() {
	if l.keyed != nil {
		l.keyed.wipe()
	}
	clear(l.table)
	clear(l.estimate)
	clear(l.code)
	l.key, l.message, l.code = key{}, gate.Message{}, nil
}
