// Package texture turns an unwrapped iris into a field of local contrast, and
// reads that field at any turn. It knows nothing of whitening or of enrolments.
package texture

import (
	"math"
	"slices"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/iris/eye"
)

const (
	// Rings is a field's size outwards.
	Rings = 12
	// Steps is its size around. A step is 1.4 degrees.
	Steps = eye.Cols / 2
	// Features is the length of a reading, which takes every other step.
	Features = Rings * Steps / 2

	// The strip is halved each way. These rows of it are clear of the pupil's and the limbus's edges.
	firstRow, rows = 2, 27
)

// A Field is an iris's pattern, with a mean of 0, and 0 where it is hidden.
type Field struct {
	Contrast vec.Matrix
	// Shown is the share of each point that is not hidden.
	Shown vec.Matrix
}

// Wipe erases the field.
func (f Field) Wipe() {
	clear(f.Contrast.Data)
	clear(f.Shown.Data)
}

// Read fills dst with the field, turned by so many steps.
func Read(dst []float32, field vec.Matrix, turn int) {
	for i := range dst[:Features] {
		dst[i] = field.Data[2*i/Steps*Steps+(2*i+turn)&(Steps-1)]
	}
}

// Describe returns an eye's field. Its widths, in the halved strip's pixels, were chosen on the MMU sets.
func Describe(e *eye.Eye) Field {
	var w workspace
	defer w.wipe()
	pattern, mask := w.halve(e)

	// Light, and the rings that all irises share, change slowly on the way round.
	background := w.mean(pattern, mask, 0, 7)
	for i, m := range mask.Data {
		pattern.Data[i] = m * (pattern.Data[i] - background.Data[i])
	}
	// Fibres run outwards, which would make the rings repeat each other.
	vec.AddScaled(pattern.Data, -0.4, w.blur(pattern, 2, 0).Data)
	w.equalise(pattern, mask)
	return Field{Contrast: rings(w.blur(pattern, 0, 0.7)), Shown: rings(mask)}
}

// halve returns the logarithm of the strip, so that contrast does not depend on the light.
func (w *workspace) halve(e *eye.Eye) (tone, mask vec.Matrix) {
	const pedestal = 12 // grey levels
	tone, mask = w.plane(), w.plane()
	four := func(m vec.Matrix, i int) float32 {
		return m.Data[i] + m.Data[i+1] + m.Data[i+eye.Cols] + m.Data[i+eye.Cols+1]
	}
	for i := range tone.Data {
		if at := 2*(firstRow+i/Steps)*eye.Cols + 2*(i%Steps); four(e.Mask, at) == 4 {
			tone.Data[i], mask.Data[i] = float32(math.Log(float64(four(e.Strip, at)/4+pedestal))), 1
		}
	}
	return tone, mask
}

// equalise gives faint and bold parts of the pattern the same strength. What is
// more than twice as bold as the rest is likelier a lash than a crypt, and fades.
func (w *workspace) equalise(pattern, mask vec.Matrix) {
	squares, shown := w.plane(), w.plane().Data[:0]
	for i, v := range pattern.Data {
		squares.Data[i] = v * v
	}
	energy := w.mean(squares, mask, 2.5, 6)
	for i, m := range mask.Data {
		if energy.Data[i] += 1e-6; m > 0 {
			shown = append(shown, energy.Data[i])
		}
	}
	slices.Sort(shown)
	for i, e := range energy.Data {
		if pattern.Data[i] *= mask.Data[i]; mask.Data[i] > 0 {
			bold := e / (4 * shown[len(shown)/2])
			pattern.Data[i] /= float32(math.Sqrt(float64(e+0.7*squares.Data[i]))) * (1 + bold*bold)
		}
	}
}

// rings averages the rows into Rings. The outer ones weigh less, as they hold less pattern.
func rings(src vec.Matrix) vec.Matrix {
	dst := vec.NewMatrix(Rings, Steps)
	for ring := range Rings {
		out := float64(ring) / (Rings - 1)
		for row := range rows {
			d := float64(row) - 0.5 - out*(rows-2)
			vec.AddScaled(dst.Row(ring), float32((1-0.3*out)*math.Exp(-d*d/2)/math.Sqrt(2*math.Pi)), src.Row(row))
		}
	}
	return dst
}

// A workspace wipes all the planes that it hands out.
type workspace struct {
	filter picture.Filter
	used   [][]float32
}

func (w *workspace) plane() vec.Matrix {
	m := vec.NewMatrix(rows, Steps)
	w.used = append(w.used, m.Data)
	return m
}

func (w *workspace) wipe() {
	w.filter.Wipe()
	for _, data := range w.used {
		clear(data)
	}
}

// blur takes deviations outwards and around, of which one may be 0.
func (w *workspace) blur(src vec.Matrix, outwards, around float64) vec.Matrix {
	if outwards > 0 {
		weights, dst := picture.Gaussian(outwards), w.plane()
		w.filter.Apply(dst, src, vec.Matrix{Rows: len(weights), Cols: 1, Data: weights})
		src = dst
	}
	if around == 0 {
		return src
	}
	weights, dst := picture.Gaussian(around), w.plane()
	var thrice [3 * Steps]float32
	defer clear(thrice[:])
	for row := range rows {
		for lap := range 3 {
			copy(thrice[lap*Steps:], src.Row(row))
		}
		for i, weight := range weights {
			vec.AddScaled(dst.Row(row), weight, thrice[Steps+i-len(weights)/2:])
		}
	}
	return dst
}

// mean is a blur that passes over what is hidden.
func (w *workspace) mean(src, mask vec.Matrix, outwards, around float64) vec.Matrix {
	shown := w.plane()
	for i, m := range mask.Data {
		shown.Data[i] = m * src.Data[i]
	}
	sums, weights := w.blur(shown, outwards, around), w.blur(mask, outwards, around)
	for i, weight := range weights.Data {
		sums.Data[i] /= weight + 1e-7
	}
	return sums
}
