package bch

import (
	"fmt"
	"math/bits"
)

// A search examines closely at most baseSurvivors patterns and one in
// survivorShare more. Gaussian input stays far below that; it bounds the time
// taken by input in which most scores tie.
const (
	baseSurvivors = 8192
	survivorShare = 64
)

// A SoftDecoder finds the codewords that correlate best with a real-valued
// word, by ordered statistics (Fossorier and Lin's method): it trusts the K most
// reliable independent positions, apart from a pattern of flips, and tries the
// patterns in order of likelihood. It serves one goroutine at a time.
type SoftDecoder struct {
	basis    basis
	patterns patterns
	sieve    sieve

	list      *Shortlist
	low, high int      // the search covers the costs in (low, high]
	agreement float32  // the pivots' score with none flipped
	survivors int      // how many more patterns may be examined
	outer     []int    // the outer part of the current pattern
	base      []uint64 // the errors that it leaves alone
	errors    []uint64
	none      []uint64 // a row of zeros
	message   []byte
}

// NewSoftDecoder returns a decoder that holds all the memory its searches need.
func (c *Code) NewSoftDecoder() *SoftDecoder {
	b := newBasis(c)
	return &SoftDecoder{
		basis: b, patterns: newPatterns(c.k), sieve: sieve{mean: make([]float32, b.restWords)},
		base: make([]uint64, b.width), errors: make([]uint64, b.width), none: make([]uint64, b.width),
		outer: make([]int, 0, c.k), message: make([]byte, (c.k+7)/8),
	}
}

// Search tries the patterns ranked from about from to about to, and adds the
// best codewords to list. A later call continues the search if it starts where
// this one ends. With from zero it also tries the lowest orders in full: 0 to 2
// if K is from 3 to 64. Its time is bounded by the number of patterns.
//
// soft has a value for each position: positive for 0, negative for 1, and in
// proportion to the log-likelihood ratio. If all are zero, or any is not
// finite, Search finds nothing.
func (d *SoftDecoder) Search(soft []float32, from, to int, list *Shortlist) {
	b, p := &d.basis, &d.patterns
	k := b.code.k
	if len(soft) != b.code.n || from < 0 || to < from {
		panic(fmt.Sprintf("bch: search of %d values from %d to %d in %v", len(soft), from, to, b.code))
	}
	if !b.load(soft) {
		return
	}
	d.sieve.fit(b)
	p.rank(b.pivotWeights(), to)
	d.list, d.low, d.high = list, p.ceiling(from), p.ceiling(to)
	d.agreement = p.meanBelow[k] * float32(k)
	d.survivors = baseSurvivors + (to-from)/survivorShare
	for order := range p.depth {
		if order > 0 {
			p.build(b, order, 0, k)
		}
		if from == 0 {
			d.try(order, 0, k, b.start[0], b.start[1], 0)
		}
	}
	p.build(b, p.depth, 0, p.within(d.high, k))
	d.descend(k, 0, b.start[0], b.start[1], 0)
	d.list = nil
}

// descend tries the current outer part with each inner part below pivot top,
// and then adds each such pivot to it. The outer part has that cost and weight,
// and leaves the errors x and y in the head.
func (d *SoftDecoder) descend(top, cost int, x, y uint64, weight float32) {
	p := &d.patterns
	if from, to := p.within(d.low-cost, top), p.within(d.high-cost, top); from < to {
		d.try(p.depth, from, to, x, y, weight)
	}
	spare, weights := d.high-cost-p.innerCost[p.depth-1], d.basis.pivotWeights()
	for j := p.depth; j < top && p.cost[j] <= spare && d.survivors > 0; j++ {
		row := d.basis.row(j)
		d.outer = append(d.outer, j)
		d.descend(j, cost+p.cost[j], x^row[0], y^row[1], weight+weights[j])
		d.outer = d.outer[:len(d.outer)-1]
	}
}

// try scans the inner parts of one order whose top pivot lies in [from, to).
func (d *SoftDecoder) try(order, from, to int, x, y uint64, weight float32) {
	p := &d.patterns
	i, end := p.choose[order][from], p.choose[order][to]
	if order == 0 {
		i = 0
	}
	pivotScore := d.agreement - 2*(weight+float32(order)*p.meanBelow[to])
	q := query{x: x, y: y, scaleX: d.sieve.scale[0], scaleY: d.sieve.scale[1]}
	for first := true; i < end && d.survivors > 0; i, first = i+1, false {
		q.limit = d.sieve.headLimit(d.list.bar()-pivotScore, len(d.outer) > 0)
		if i += scan(p.heads[order][0][i:end], p.heads[order][1][i:end], &q); i < end {
			if first {
				d.sumOuter()
			}
			d.examine(order, i, weight)
		}
	}
}

func (d *SoftDecoder) sumOuter() {
	copy(d.base, d.basis.start)
	for _, j := range d.outer {
		xorIf(d.base, d.basis.row(j), 1)
	}
}

// examine scores the pattern made of the outer part and entry i of a table.
func (d *SoftDecoder) examine(order, i int, weight float32) {
	b := &d.basis
	d.survivors--
	inner := [maxDepth][]uint64{d.none, d.none, d.none}
	for ; order > 0; order-- {
		var j int
		j, i = d.patterns.top(order, i)
		inner[order-1] = b.row(j)
		weight += b.pivotWeights()[j]
	}
	xor4(d.errors, d.base, inner[0], inner[1], inner[2])
	if !d.sieve.passes(d.errors, d.list.bar()-(d.agreement-2*weight)) {
		return
	}
	for w, errors := range d.errors[:b.restWords] {
		weights := (*[64]float32)(b.weights[64*w:])
		for ; errors != 0; errors &= errors - 1 {
			weight += weights[bits.TrailingZeros64(errors)&63]
		}
	}
	message := d.errors[b.restWords+b.keyWords:]
	for j := range d.message {
		d.message[j] = byte(message[j/8] >> (j % 8 * 8))
	}
	d.list.Add(Guess{Message: d.message, Score: b.total - 2*weight})
}

// Wipe erases what searches left behind. The decoder can be used again.
func (d *SoftDecoder) Wipe() {
	d.basis.wipe()
	d.patterns.wipe()
	clear(d.sieve.mean)
	d.sieve, d.agreement = sieve{mean: d.sieve.mean}, 0
	clear(d.outer[:cap(d.outer)])
	clear(d.base)
	clear(d.errors)
	clear(d.message)
}
