package crease

import "keyprint/internal/vec"

// Candidates returns the field's whitened unit vector on each grid. It leaves
// their features, a row for each, for the caller to wipe.
func (f *Field) Candidates(features vec.Matrix, grids []*Grid, whitening vec.Affine) vec.Matrix {
	for i, grid := range grids {
		f.Read(features.Row(i), grid)
	}
	candidates := vec.NewMatrix(features.Rows, whitening.Weights.Rows)
	whitening.Apply(candidates, features)
	for i := range candidates.Rows {
		vec.Normalize(candidates.Row(i))
	}
	return candidates
}
