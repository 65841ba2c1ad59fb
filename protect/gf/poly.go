package gf

import "slices"

// A Poly is a polynomial over a field, with the constant term first.
type Poly []Element

// Eval returns p(x).
func (f *Field) Eval(p Poly, x Element) Element {
	var y Element
	for _, v := range slices.Backward(p) {
		y = f.Mul(y, x) ^ v
	}
	return y
}

// Product returns p·q. Each must have a term.
func (f *Field) Product(p, q Poly) Poly {
	product := make(Poly, len(p)+len(q)-1)
	for i, a := range p {
		for j, b := range q {
			product[i+j] ^= f.Mul(a, b)
		}
	}
	return product
}

// Minimal returns the minimal polynomial of α^i over GF(2), bit j being the
// coefficient of x^j.
func (f *Field) Minimal(i int) uint32 {
	p := [MaxDegree + 1]Element{1}
	first := f.Exp(i)
	for root, degree := first, 1; degree == 1 || root != first; root, degree = f.Mul(root, root), degree+1 {
		for j := degree; j > 0; j-- {
			p[j] = p[j-1] ^ f.Mul(p[j], root)
		}
		p[0] = f.Mul(p[0], root)
	}
	var packed uint32
	for j, c := range p {
		packed |= uint32(c) << j
	}
	return packed
}

// Locator returns the shortest linear recurrence that generates syndromes, by
// the Berlekamp-Massey algorithm. If a BCH or Reed-Solomon word has at most
// len(syndromes)/2 errors, there are len(result)-1, and the result has the root
// α^-i for each wrong position i.
func (f *Field) Locator(syndromes []Element) Poly {
	size := len(syndromes) + 1
	current, previous, saved := make(Poly, size), make(Poly, size), make(Poly, size)
	defer clear(previous)
	defer clear(saved)
	current[0], previous[0] = 1, 1
	length, shift, last := 0, 0, Element(1)
	for n, discrepancy := range syndromes {
		shift++
		for i := 1; i <= length; i++ {
			discrepancy ^= f.Mul(current[i], syndromes[n-i])
		}
		if discrepancy == 0 {
			continue
		}
		copy(saved, current)
		scale := f.Div(discrepancy, last)
		for i, c := range previous[:size-shift] {
			current[i+shift] ^= f.Mul(scale, c)
		}
		if 2*length <= n {
			previous, saved = saved, previous
			length, shift, last = n+1-length, 0, discrepancy
		}
	}
	return current[:length+1]
}

// Locate returns each i below n for which α^-i is a root of locator, in rising
// order, by Chien's search. n is at most Order.
func (f *Field) Locate(locator Poly, n int) []int {
	order := f.Order()
	sums := make([]Element, n)
	defer clear(sums)
	for j, c := range locator {
		if c == 0 {
			continue
		}
		power, step := f.Log(c), j%order
		for i := range sums {
			sums[i] ^= f.exp[power]
			if power -= step; power < 0 {
				power += order
			}
		}
	}
	positions := make([]int, 0, len(locator))
	for i, sum := range sums {
		if sum == 0 {
			positions = append(positions, i)
		}
	}
	return positions
}
