// Package vec is the dense float32 arithmetic that models and schemes share.
// It knows nothing of biometrics.
package vec

// A Matrix is a list of equally long vectors, stored row after row.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{Rows: rows, Cols: cols, Data: make([]float32, rows*cols)}
}

// Row returns row i, sharing its memory.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Transposed returns a copy of m with its rows as columns.
func (m Matrix) Transposed() Matrix {
	t := NewMatrix(m.Cols, m.Rows)
	for i := range m.Rows {
		for j, x := range m.Row(i) {
			t.Data[j*m.Rows+i] = x
		}
	}
	return t
}

// Nearest returns the row with the largest inner product with v, and that
// product. m must have a row.
func (m Matrix) Nearest(v []float32) (row int, product float32) {
	product = Dot(v, m.Row(0))
	for i := 1; i < m.Rows; i++ {
		if p := Dot(v, m.Row(i)); p > product {
			row, product = i, p
		}
	}
	return row, product
}
