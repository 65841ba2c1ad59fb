package region

import (
	"sync"

	"keyprint/internal/vec"
)

// Pack rounds fitted statistics to a byte for each value, for shipping.
func Pack(table vec.Matrix) []byte {
	return vec.Affine{Weights: table, Offset: make([]float32, table.Rows)}.Pack()
}

// Table unpacks what Pack wrote, when it is first needed. It panics if an embedded file is damaged.
func Table(packed []byte) func() vec.Matrix {
	return sync.OnceValue(func() vec.Matrix {
		table, err := vec.UnpackAffine(packed)
		if err != nil {
			panic(err)
		}
		return table.Weights
	})
}
