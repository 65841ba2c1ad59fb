package vec

import (
	"encoding/binary"
	"errors"
	"math"
)

// An Affine maps x to Weights·x + Offset.
type Affine struct {
	Weights Matrix
	Offset  []float32
}

// Apply maps each row of src to the same row of dst.
func (a Affine) Apply(dst, src Matrix) {
	MulT(dst, src, a.Weights)
	for i := range src.Rows {
		AddScaled(dst.Row(i), 1, a.Offset)
	}
}

// Pack rounds the map to a byte for each weight, for shipping in a program.
// The format is little-endian: uint32 rows and columns, then for each row its
// float32 offset, its float32 step, and its weights as int8 multiples of the step.
func (a Affine) Pack() []byte {
	le := binary.LittleEndian
	data := le.AppendUint32(le.AppendUint32(nil, uint32(a.Weights.Rows)), uint32(a.Weights.Cols))
	for i, offset := range a.Offset {
		largest := float32(1e-30)
		for _, w := range a.Weights.Row(i) {
			largest = max(largest, w, -w)
		}
		step := largest / math.MaxInt8
		data = le.AppendUint32(le.AppendUint32(data, math.Float32bits(offset)), math.Float32bits(step))
		for _, w := range a.Weights.Row(i) {
			data = append(data, byte(int8(math.Round(float64(w/step)))))
		}
	}
	return data
}

// UnpackAffine reads what Pack wrote.
func UnpackAffine(data []byte) (Affine, error) {
	le := binary.LittleEndian
	if len(data) < 8 {
		return Affine{}, errors.New("the packed matrix has no header")
	}
	rows, cols, data := uint64(le.Uint32(data)), uint64(le.Uint32(data[4:])), data[8:]
	if size := uint64(len(data)); size%(8+cols) != 0 || size/(8+cols) != rows {
		return Affine{}, errors.New("the packed matrix is not as long as its header says")
	}
	a := Affine{Weights: NewMatrix(int(rows), int(cols)), Offset: make([]float32, rows)}
	for i := range a.Offset {
		a.Offset[i] = math.Float32frombits(le.Uint32(data))
		step, row := math.Float32frombits(le.Uint32(data[4:])), a.Weights.Row(i)
		for j, w := range data[8:][:len(row)] {
			row[j] = step * float32(int8(w))
		}
		data = data[8+cols:]
	}
	return a, nil
}
