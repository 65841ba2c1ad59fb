package fit

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"keyprint/internal/vec"
)

// Whiten returns the map that gives the population zero mean and unit
// covariance. It passes over the skip strongest principal components and keeps
// the next keep.
func Whiten(population *Moments, skip, keep int) (vec.Affine, error) {
	length := len(population.sum)
	if skip < 0 || keep < 1 || skip+keep > length || skip+keep >= population.count {
		return vec.Affine{}, fmt.Errorf("%d vectors of length %d do not have %d components", population.count, length, skip+keep)
	}
	variances, axes, err := eigen(population.covariance())
	if err != nil {
		return vec.Affine{}, err
	}
	// Below this, a component is the rounding error of float32.
	if variances[length-skip-keep] <= 1e-6*variances[length-1] {
		return vec.Affine{}, fmt.Errorf("the population varies in fewer than %d directions", skip+keep)
	}
	whitening := vec.Affine{Weights: vec.NewMatrix(keep, length), Offset: make([]float32, keep)}
	mean := population.Mean()
	for i := range keep {
		axis := length - 1 - skip - i
		vec.AddScaled(whitening.Weights.Row(i), float32(1/math.Sqrt(variances[axis])), axes.Row(axis))
		whitening.Offset[i] = -vec.Dot(whitening.Weights.Row(i), mean)
	}
	return whitening, nil
}

// Separate narrows a whitening to the keep directions in which look-alikes
// agree least, and leaves it white. Row i of a and row i of b are the whitened
// vectors of two subjects that should not match. With a as b, it keeps the
// directions in which those vectors are smallest.
func Separate(whitening vec.Affine, a, b vec.Matrix, keep int) (vec.Affine, error) {
	n := whitening.Weights.Rows
	if keep < 1 || keep > n {
		return vec.Affine{}, fmt.Errorf("cannot keep %d of %d directions", keep, n)
	}
	cross := vec.NewMatrix(n, n)
	vec.MulT(cross, a.Transposed(), b.Transposed())
	agreement := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			agreement.SetSym(i, j, float64(cross.Row(i)[j]+cross.Row(j)[i]))
		}
	}
	_, axes, err := eigen(agreement)
	if err != nil {
		return vec.Affine{}, err
	}
	axes.Rows = keep
	narrow := vec.Affine{Weights: vec.NewMatrix(keep, whitening.Weights.Cols), Offset: make([]float32, keep)}
	vec.MulT(narrow.Weights, axes, whitening.Weights.Transposed())
	for i := range keep {
		narrow.Offset[i] = vec.Dot(axes.Row(i), whitening.Offset)
	}
	return narrow, nil
}

// eigen returns eigenvalues from the smallest up, and their vectors as rows.
func eigen(m *mat.SymDense) ([]float64, vec.Matrix, error) {
	var e mat.EigenSym
	if !e.Factorize(m, true) {
		return nil, vec.Matrix{}, errors.New("the eigenvalues did not converge")
	}
	var columns mat.Dense
	e.VectorsTo(&columns)
	axes := vec.NewMatrix(columns.Dims())
	for i := range axes.Rows {
		for j := range axes.Cols {
			axes.Row(i)[j] = float32(columns.At(j, i))
		}
	}
	return e.Values(nil), axes, nil
}

// Whiteness judges unit vectors of different subjects, one to a row. The cosines
// between white vectors of n dimensions have a mean of 0 and a mean square of
// 1/n; whatever the population shares raises them, and so lowers dimensions.
func Whiteness(vectors vec.Matrix) (meanCosine, dimensions float64) {
	var sum, squares, pairs float64
	for i := range vectors.Rows {
		for j := range i {
			c := float64(vec.Dot(vectors.Row(i), vectors.Row(j)))
			sum, squares, pairs = sum+c, squares+c*c, pairs+1
		}
	}
	return sum / pairs, pairs / squares
}
