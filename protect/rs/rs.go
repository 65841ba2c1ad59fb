// Package rs is shortened Reed-Solomon codes over GF(256), with a decoder for
// errors at unknown places and erasures at known ones. A symbol is a byte.
// It works by table look-up, so its timing is not constant.
package rs

import (
	"errors"
	"fmt"
	"slices"

	"keyprint/protect/gf"
)

// ErrTooManyErrors reports that no codeword lies within the decoder's radius.
var ErrTooManyErrors = errors.New("too many errors to correct")

// A Code is immutable. Symbol i of a word is the coefficient of x^i, a codeword
// has the roots α to α^(n-k), and its last k symbols are the message.
type Code struct {
	field     *gf.Field
	n, k      int
	generator gf.Poly
}

// New returns the code with k message symbols in n.
func New(n, k int) (*Code, error) {
	field, err := gf.New(8)
	if err != nil {
		return nil, err
	}
	if k < 1 || k >= n || n > field.Order() {
		return nil, fmt.Errorf("no Reed-Solomon code has %d message symbols in %d: it takes 0 < k < n < 256", k, n)
	}
	c := &Code{field: field, n: n, k: k, generator: gf.Poly{1}}
	for i := 1; i <= n-k; i++ {
		c.generator = field.Product(c.generator, gf.Poly{field.Exp(i), 1})
	}
	return c, nil
}

// K returns the length of a message.
func (c *Code) K() int { return c.k }

// Encode returns the codeword of a message. It panics unless that has K symbols.
func (c *Code) Encode(message []byte) []byte {
	mustHave(message, c.k)
	checks := c.n - c.k
	word := make([]byte, c.n)
	copy(word[checks:], message)
	for i := c.k - 1; i >= 0; i-- { // long division, which leaves the remainder
		lead := gf.Element(word[i+checks])
		for j, g := range c.generator {
			word[i+j] ^= byte(c.field.Mul(lead, g))
		}
	}
	copy(word[checks:], message)
	return word
}

// Decode returns the message of the one codeword that differs from word, outside
// the erased places, in at most (n-k-len(erased))/2 symbols. The places must be
// distinct. The only error is ErrTooManyErrors. It panics unless word has n symbols.
func (c *Code) Decode(word []byte, erased []int) ([]byte, error) {
	mustHave(word, c.n)
	f, checks := c.field, c.n-c.k
	if len(erased) > checks {
		return nil, ErrTooManyErrors
	}
	syndromes := make(gf.Poly, checks)
	defer clear(syndromes)
	for j := range syndromes {
		root := f.Exp(j + 1)
		for _, symbol := range slices.Backward(word) {
			syndromes[j] = f.Mul(syndromes[j], root) ^ gf.Element(symbol)
		}
	}
	known := gf.Poly{1}
	for _, i := range erased {
		known = f.Product(known, gf.Poly{1, f.Exp(i)})
	}
	// Forney's modified syndromes show only the errors that were not erased.
	modified := f.Product(syndromes, known)
	defer clear(modified)
	unknown := f.Locator(modified[len(erased):checks])
	defer clear(unknown)
	locator := f.Product(unknown, known)
	defer clear(locator)
	wrong := f.Locate(locator, c.n)
	defer clear(wrong)
	if 2*(len(unknown)-1)+len(erased) > checks || len(wrong) != len(locator)-1 {
		return nil, ErrTooManyErrors
	}

	// Forney's formula: an error's value is the evaluator over the locator's derivative.
	evaluator, derivative := f.Product(syndromes, locator), slices.Clone(locator[1:])
	defer clear(evaluator)
	defer clear(derivative)
	for i := 1; i < len(derivative); i += 2 {
		derivative[i] = 0
	}
	message := slices.Clone(word[checks:])
	for _, i := range wrong {
		if root := f.Exp(-i); i >= checks {
			message[i-checks] ^= byte(f.Div(f.Eval(evaluator[:checks], root), f.Eval(derivative, root)))
		}
	}
	return message, nil
}

func mustHave(symbols []byte, n int) {
	if len(symbols) != n {
		panic(fmt.Sprintf("rs: %d symbols where the code takes %d", len(symbols), n))
	}
}
