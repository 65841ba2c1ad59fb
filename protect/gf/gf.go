// Package gf is arithmetic in the finite fields GF(2^m), for m from 2 to 16.
// It works by table look-up, so its timing is not constant.
package gf

import (
	"fmt"
	"sync"
)

// The degrees that New accepts.
const (
	MinDegree = 2
	MaxDegree = 16
)

// primitive holds each field's polynomial, bit i being the coefficient of x^i.
// Stored codewords depend on these, so they never change.
var primitive = [MaxDegree + 1]int{
	2: 0x7, 3: 0xb, 4: 0x13, 5: 0x25, 6: 0x43, 7: 0x89, 8: 0x11d, 9: 0x211, 10: 0x409,
	11: 0x805, 12: 0x1053, 13: 0x201b, 14: 0x4443, 15: 0x8003, 16: 0x1100b,
}

// An Element is a polynomial in α over GF(2), below 2^m. Addition is XOR.
type Element uint16

// A Field is GF(2^m). It is immutable.
type Field struct {
	exp []Element // two periods, so that a sum of logarithms needs no reduction
	log []uint16
}

var fields [MaxDegree + 1]struct {
	once sync.Once
	Field
}

// New returns GF(2^m), building its tables on first use.
func New(m int) (*Field, error) {
	if m < MinDegree || m > MaxDegree {
		return nil, fmt.Errorf("no field GF(2^%d): the degree must be from %d to %d", m, MinDegree, MaxDegree)
	}
	f := &fields[m]
	f.once.Do(func() {
		order := 1<<m - 1
		f.exp, f.log = make([]Element, 2*order), make([]uint16, order+1)
		x := 1
		for i := range order {
			f.exp[i], f.exp[i+order], f.log[x] = Element(x), Element(x), uint16(i)
			if x <<= 1; x > order {
				x ^= primitive[m]
			}
		}
	})
	return &f.Field, nil
}

// Order returns the number of non-zero elements, 2^m - 1.
func (f *Field) Order() int { return len(f.log) - 1 }

// Exp returns α^i, for any integer i.
func (f *Field) Exp(i int) Element { return f.exp[i%f.Order()+f.Order()] }

// Log returns the i below Order for which α^i = a. It panics if a is zero.
func (f *Field) Log(a Element) int {
	if a == 0 {
		panic("gf: zero has no logarithm or inverse")
	}
	return int(f.log[a])
}

// Mul returns a·b.
func (f *Field) Mul(a, b Element) Element {
	if a == 0 || b == 0 {
		return 0
	}
	return f.exp[int(f.log[a])+int(f.log[b])]
}

// Inv returns 1/a. It panics if a is zero.
func (f *Field) Inv(a Element) Element { return f.exp[f.Order()-f.Log(a)] }

// Div returns a/b. It panics if b is zero.
func (f *Field) Div(a, b Element) Element { return f.Mul(a, f.Inv(b)) }
