package main

import (
	"fmt"
	"io"

	"keyprint/internal/fit"
	"keyprint/internal/vec"
	"keyprint/models/face"
	"keyprint/models/onnx"
)

// shrinkage is in the middle of the range, 0.3 to 1, that leaves held-out LFW people whitest.
const shrinkage = 0.6

func fitWhitening(source onnx.Source, dir string) (vec.Affine, error) {
	identity := vec.Affine{Weights: vec.NewMatrix(face.Features, face.Features), Offset: make([]float32, face.Features)}
	for i := range face.Features {
		identity.Weights.Row(i)[i] = 1
	}
	raw, err := face.OpenWithWhitening(source, identity.Pack())
	if err != nil {
		return vec.Affine{}, err
	}
	defer raw.(io.Closer).Close()
	people, err := readPeople(raw, dir, forWhitening)
	if err != nil {
		return vec.Affine{}, err
	}
	fmt.Printf("whitening on %d people\n", len(people))
	moments := fit.NewMoments(face.Features)
	for _, p := range people {
		moments.Add(p[0].Candidates.Row(0))
	}
	moments.Shrink(shrinkage)
	return fit.Whiten(moments, 0, face.Features)
}
