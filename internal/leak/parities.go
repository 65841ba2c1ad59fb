package main

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// An equation says that two signs agree, or differ if its weight is negative. Sign n is always +1.
type equation struct {
	i, j   int
	weight float32
}

// mistakes returns whether each equation is wrong, from the surest down. It
// passes over those that follow from surer ones, so about K of them fix the message.
func mistakes(h *held, b belief) (wrong []bool) {
	n := len(h.sizes)
	var all []equation
	for i := range n {
		all = append(all, equation{i, n, b.field[i]})
		for j, weight := range b.coupling.Row(i)[:i] {
			if weight != 0 {
				all = append(all, equation{i, j, weight})
			}
		}
	}
	slices.SortFunc(all, func(a, b equation) int { return cmp.Compare(b.weight*b.weight, a.weight*a.weight) })
	signs, groups := append(slices.Clone(h.truth), 1), make([]int, n+1)
	for i := range groups {
		groups[i] = i
	}
	for _, e := range all {
		if from, to := groups[e.i], groups[e.j]; from != to {
			for i, group := range groups {
				if group == from {
					groups[i] = to
				}
			}
			wrong = append(wrong, e.weight*signs[e.i]*signs[e.j] < 0)
		}
	}
	return wrong
}

// informationSets returns how many codewords a search expects to form. It draws k
// of the surest equations, again and again, and allows a few to be wrong (Lee and
// Brickell's method). The pool and the allowance are the best in hindsight, so this errs low.
func informationSets(wrong []bool, k int) float64 {
	least, errors := math.Exp2(float64(k)), 0
	for i, w := range wrong {
		if w {
			errors++
		}
		var patterns, chance float64
		for allowed, pool := 0, i+1; pool >= k && allowed <= min(errors, k); allowed++ {
			patterns += choose(k, allowed)
			chance += choose(errors, allowed) * choose(pool-errors, k-allowed) / choose(pool, k)
			least = min(least, patterns/chance)
		}
	}
	return least
}

func choose(n, k int) float64 {
	if k > n {
		return 0
	}
	return math.Exp(combin.LogGeneralizedBinomial(float64(n), float64(k)))
}
