// Package fit holds the statistics that every trait's fitting shares: whitening
// a population's features, and the tail of impostors' scores. It runs when a
// model is built or measured, never at login.
package fit

import (
	"gonum.org/v1/gonum/mat"

	"keyprint/internal/vec"
)

// batch is how many vectors are multiplied at once, before float64 takes over the sums.
const batch = 512

// Moments gathers the mean and covariance of a stream of vectors.
type Moments struct {
	count, waiting int
	sum, products  []float64
	pending        vec.Matrix // a vector to a column
	ridge          float64
}

// NewMoments returns empty moments for vectors of that length.
func NewMoments(length int) *Moments {
	return &Moments{sum: make([]float64, length), products: make([]float64, length*length), pending: vec.NewMatrix(length, batch)}
}

// Add counts one vector.
func (m *Moments) Add(v []float32) {
	for i, x := range v {
		m.sum[i] += float64(x)
		m.pending.Data[i*batch+m.waiting] = x
	}
	m.count++
	if m.waiting++; m.waiting == batch {
		m.flush()
	}
}

func (m *Moments) flush() {
	products := vec.NewMatrix(len(m.sum), len(m.sum))
	vec.MulT(products, m.pending, m.pending)
	for i, p := range products.Data {
		m.products[i] += float64(p)
	}
	clear(m.pending.Data)
	m.waiting = 0
}

// Mean returns the mean of the vectors so far.
func (m *Moments) Mean() []float32 {
	mean := make([]float32, len(m.sum))
	for i, sum := range m.sum {
		mean[i] = float32(sum / float64(m.count))
	}
	return mean
}

// Shrink adds that share of the mean variance to every direction's. Few subjects
// make the weakest directions look weaker than they are, and a whitening that
// believed them would leave other subjects less white.
func (m *Moments) Shrink(share float64) { m.ridge = share }

func (m *Moments) covariance() *mat.SymDense {
	m.flush()
	n, count := len(m.sum), float64(m.count)
	c := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			c.SetSym(i, j, (m.products[i*n+j]-m.sum[i]*m.sum[j]/count)/count)
		}
	}
	ridge := m.ridge * mat.Trace(c) / float64(n)
	for i := range n {
		c.SetSym(i, i, c.At(i, i)+ridge)
	}
	return c
}
