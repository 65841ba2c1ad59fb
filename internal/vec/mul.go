package vec

// A tile is the part of a product that one kernel call computes. Its twelve
// sums and four operands fill the sixteen registers of AVX2.
const tileRows, tileCols = 4, 3

// panelFloats is how much of b is multiplied by all of a before moving on:
// 192 KiB, which stays in the second-level cache of any recent processor.
const panelFloats = 48 << 10

// MulT sets dst[i][j] to the inner product of row i of a and row j of b.
// It panics if the shapes disagree. dst must not overlap a or b.
func MulT(dst, a, b Matrix) {
	if a.Cols != b.Cols || dst.Rows < a.Rows || dst.Cols < b.Rows ||
		len(a.Data) < a.Rows*a.Cols || len(b.Data) < b.Rows*b.Cols || len(dst.Data) < dst.Rows*dst.Cols {
		panic("vec: MulT of mismatched shapes")
	}
	if a.Rows < tileRows || b.Rows < tileCols || a.Cols == 0 {
		for i := range a.Rows {
			for j := range b.Rows {
				dst.Row(i)[j] = Dot(a.Row(i), b.Row(j))
			}
		}
		return
	}
	panel := max(1, panelFloats/(b.Cols*tileCols)) * tileCols
	for first := 0; first < b.Rows; first += panel {
		for i := 0; i < a.Rows; i += tileRows {
			// A last tile that would stick out is moved back over its neighbour.
			row := min(i, a.Rows-tileRows)
			for j := first; j < min(first+panel, b.Rows); j += tileCols {
				col := min(j, b.Rows-tileCols)
				tile(dst.Data[row*dst.Cols+col:], dst.Cols, a.Data[row*a.Cols:], b.Data[col*b.Cols:], a.Cols)
			}
		}
	}
}

// tilePortable multiplies the first tileRows rows of a by the first tileCols
// of b, each n long. Rows of dst are stride apart.
func tilePortable(dst []float32, stride int, a, b []float32, n int) {
	b0, b1, b2 := b[:n], b[n:][:n], b[2*n:][:n]
	for i := 0; i < tileRows; i += 2 {
		a0, a1 := a[i*n:][:n], a[(i+1)*n:][:n]
		var s0, s1, s2, t0, t1, t2 float32
		for k, x := range a0 {
			y := a1[k]
			s0, s1, s2 = s0+x*b0[k], s1+x*b1[k], s2+x*b2[k]
			t0, t1, t2 = t0+y*b0[k], t1+y*b1[k], t2+y*b2[k]
		}
		s, t := dst[i*stride:], dst[(i+1)*stride:]
		s[0], s[1], s[2], t[0], t[1], t[2] = s0, s1, s2, t0, t1, t2
	}
}
