package deephash

import (
	_ "embed" // for the layers
	"fmt"
	"math"
	"sync"

	"keyprint/internal/vec"
	"keyprint/models"
)

// The widths of a face's vector, an iris's, the fusion layer and the hashing layer.
const faceWidth, irisWidth, fused, hashed = 127, 128, 256, 1024

// Each file is its layers as packed vec.Affines, end to end. train/deep_hash.py writes them.
var (
	//go:embed concatenated.bin
	concatenatedLayers []byte
	//go:embed bilinear.bin
	bilinearLayers []byte
)

// A Fusion is a fusion layer, with the hashing layer that was trained on it.
type Fusion struct {
	version string
	tail    models.Tail
	layers  func() ([]vec.Affine, error) // the hashing layer is the last
	// fuse fills a row of dst for each row of inputs, which is a face and then an iris.
	fuse func(dst, inputs vec.Matrix, layers []vec.Affine)
}

var (
	// Concatenated passes both vectors, end to end, through one layer.
	Concatenated = &Fusion{
		"concatenated-1", concatenatedTail, unpacked(concatenatedLayers, faceWidth+irisWidth),
		func(dst, inputs vec.Matrix, layers []vec.Affine) { layers[0].Apply(dst, inputs) },
	}
	// Bilinear weighs their outer product, with weights of rank one for each output.
	Bilinear = &Fusion{"bilinear-1", bilinearTail, unpacked(bilinearLayers, faceWidth, irisWidth), multiply}
)

// multiply leaves out the product of the offsets, which would be the same for everyone.
func multiply(dst, inputs vec.Matrix, layers []vec.Affine) {
	for i := range inputs.Rows {
		face, iris := inputs.Row(i)[:faceWidth], inputs.Row(i)[faceWidth:]
		for j := range dst.Cols {
			a, b := layers[0].Offset[j], layers[1].Offset[j]
			dst.Row(i)[j] = (vec.Dot(face, layers[0].Weights.Row(j))+a)*(vec.Dot(iris, layers[1].Weights.Row(j))+b) - a*b
		}
	}
}

// unpacked reads, when first asked, a fusion layer for each width of input and then the hashing layer.
func unpacked(data []byte, widths ...int) func() ([]vec.Affine, error) {
	return sync.OnceValues(func() (layers []vec.Affine, err error) {
		rest := data
		for i, cols := range append(widths, fused) {
			rows := fused
			if i == len(widths) {
				rows = hashed
			}
			size := min(8+rows*(8+cols), len(rest))
			layer, err := vec.UnpackAffine(rest[:size])
			if err != nil {
				return nil, fmt.Errorf("layer %d of the deep-hash network is unusable: %w", i+1, err)
			}
			layers, rest = append(layers, layer), rest[size:]
		}
		return layers, nil
	})
}

// hash returns a unit vector for the face with each of the irises, which are all unit vectors.
func (f *Fusion) hash(face []float32, irises vec.Matrix) (vec.Matrix, error) {
	layers, err := f.layers()
	if err != nil {
		return vec.Matrix{}, err
	}
	if len(face) != faceWidth || irises.Cols != irisWidth {
		return vec.Matrix{}, fmt.Errorf("the deep-hash network takes %d and %d values, not %d and %d", faceWidth, irisWidth, len(face), irises.Cols)
	}
	inputs, joined := vec.NewMatrix(irises.Rows, faceWidth+irisWidth), vec.NewMatrix(irises.Rows, fused)
	defer clear(inputs.Data)
	defer clear(joined.Data)
	for i := range inputs.Rows { // the layers take values of unit variance
		vec.AddScaled(inputs.Row(i)[:faceWidth], float32(math.Sqrt(faceWidth)), face)
		vec.AddScaled(inputs.Row(i)[faceWidth:], float32(math.Sqrt(irisWidth)), irises.Row(i))
	}
	f.fuse(joined, inputs, layers)
	hashes := vec.NewMatrix(irises.Rows, hashed)
	layers[len(layers)-1].Apply(hashes, joined)
	for i := range hashes.Rows {
		vec.Normalize(hashes.Row(i))
	}
	return hashes, nil
}
