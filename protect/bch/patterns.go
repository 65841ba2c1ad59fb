package bch

import (
	"math"
	"math/bits"
)

const (
	// flipCost is the cost of flipping a pivot of mean reliability. Costs are
	// integers, and one step adds about a tenth to the number of patterns.
	flipCost = 16
	// maxDepth and maxTable bound the tables of patterns: three flips of up to
	// 64 pivots, and less than a megabyte.
	maxDepth = 3
	maxTable = 42_000
)

// patterns ranks the sets of pivots that a search may flip, likeliest first.
//
// A set's depth least reliable members are its inner part, which comes from a
// table so that the scan can run through it in a straight line. The others are
// its outer part. Table d lists all sets of d pivots in colexicographic order:
// those that lie below pivot j are its first choose[d][j] entries.
type patterns struct {
	depth  int
	choose [maxDepth + 1][]int
	heads  [maxDepth + 1][headWords][]uint64 // the first words of the sum of each set's rows

	cost      []int     // of flipping each pivot; never falls
	innerCost []int     // the mean cost of the inner parts whose top is each pivot; never falls
	meanBelow []float32 // the mean weight of the pivots below each
	reach     []int     // for each cost, how many pivots have an innerCost within it

	outers, counts []float32 // the number of outer parts, and of patterns, at each cost
}

func newPatterns(k int) patterns {
	const maxCost = flipCost * (bits.UintSize + 1)
	p := patterns{
		cost: make([]int, k), innerCost: make([]int, k), meanBelow: make([]float32, k+1),
		reach: make([]int, maxCost), outers: make([]float32, maxCost), counts: make([]float32, maxCost),
	}
	for d := range min(maxDepth, k) + 1 {
		choose := make([]int, k+1)
		for j := range choose {
			if d == 0 {
				choose[j] = 1
			} else if j > 0 {
				choose[j] = choose[j-1] + p.choose[d-1][j-1]
			}
		}
		if d > 1 && choose[k] > maxTable {
			break
		}
		p.depth, p.choose[d] = d, choose
		for w := range headWords {
			p.heads[d][w] = make([]uint64, choose[k]+scanOverrun)
		}
	}
	return p
}

// rank works out the costs for pivots of these weights, and counts the patterns
// at each cost as far as is needed to find the likeliest limit of them.
func (p *patterns) rank(weights []float32, limit int) {
	var sum float32
	for j, w := range weights {
		sum += w
		p.meanBelow[j+1] = sum / float32(j+1)
	}
	k, previous, below := len(weights), 1, 0
	for j, w := range weights {
		if sum > 0 {
			previous = max(previous, int(w/sum*float32(k*flipCost)+0.5))
		}
		p.cost[j] = previous
		p.innerCost[j] = previous + (p.depth-1)*below/max(j, 1)
		below += previous
	}

	// Any b pivots make 2^b patterns, and the cheapest b cost about b flips at
	// most. Unless the limit nears 2^k, a third of that is enough.
	b := bits.Len(uint(limit))
	if p.count(flipCost*(b/3+1)) <= float32(limit) {
		p.count(flipCost * (b + 1))
	}
}

// count fills reach and counts for the costs below size, and returns the total.
func (p *patterns) count(size int) (total float32) {
	k := len(p.cost)
	p.reach, p.outers, p.counts = p.reach[:size], p.outers[:size], p.counts[:size]
	j := 0
	for c := range p.reach {
		for j < k && p.innerCost[j] <= c {
			j++
		}
		p.reach[c] = j
	}
	clear(p.outers)
	clear(p.counts)
	p.outers[0] = 1
	for j := k - 1; j >= p.depth-1; j-- {
		inners := float32(p.choose[p.depth-1][j])
		for c, n := range p.outers[:max(size-p.innerCost[j], 0)] {
			p.counts[c+p.innerCost[j]] += inners * n
		}
		for c := size - 1 - p.cost[j]; c >= 0; c-- {
			p.outers[c+p.cost[j]] += p.outers[c]
		}
	}
	for _, n := range p.counts {
		total += n
	}
	return total
}

// ceiling returns the highest cost within which there are at most n patterns.
func (p *patterns) ceiling(n int) int {
	var sum float32
	for c, count := range p.counts {
		if sum += count; sum > float32(n) {
			return c - 1
		}
	}
	return len(p.counts) - 1
}

// within returns how many of the pivots below top can be the top of an inner
// part with that much cost to spend.
func (p *patterns) within(cost, top int) int {
	if cost < 0 {
		return 0
	}
	return min(p.reach[cost], top)
}

// build fills table d for the sets whose top lies in [from, to).
func (p *patterns) build(b *basis, d, from, to int) {
	for j := from; j < to; j++ {
		for w := range headWords {
			src := p.heads[d-1][w][:p.choose[d-1][j]]
			dst, head := p.heads[d][w][p.choose[d][j]:][:len(src)], b.row(j)[w]
			for i, x := range src {
				dst[i] = x ^ head
			}
		}
	}
}

// top returns the highest pivot of entry i in table d, and the entry of table
// d-1 that holds the others.
func (p *patterns) top(d, i int) (pivot, rest int) {
	choose := p.choose[d]
	switch d {
	case 1:
		pivot = i
	case 2: // the root of pivot·(pivot-1)/2 = i
		pivot = (1 + int(math.Sqrt(float64(8*i+1)))) / 2
	default:
		for n := uint(len(choose)); n > 1; n -= n / 2 {
			// The mask stands for a branch that could not be predicted.
			half := int(n / 2)
			pivot += half & ((choose[pivot+half] - i - 1) >> (bits.UintSize - 1))
		}
	}
	return pivot, i - choose[pivot]
}

func (p *patterns) wipe() {
	for _, table := range p.heads {
		for _, w := range table {
			clear(w)
		}
	}
	clear(p.cost)
	clear(p.innerCost)
	clear(p.meanBelow)
	clear(p.reach[:cap(p.reach)])
	clear(p.outers[:cap(p.outers)])
	clear(p.counts[:cap(p.counts)])
}
