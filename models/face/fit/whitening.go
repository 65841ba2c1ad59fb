package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"keyprint/internal/fit"
	"keyprint/internal/vec"
	"keyprint/models/face"
	"keyprint/models/onnx"
)

// shrinkage is in the middle of the range, 0.3 to 1, that leaves held-out LFW people whitest.
const shrinkage = 0.6

func fitWhitening(source onnx.Source, data string) (vec.Affine, error) {
	identity := vec.Affine{Weights: vec.NewMatrix(face.Features, face.Features), Offset: make([]float32, face.Features)}
	for i := range face.Features {
		identity.Weights.Row(i)[i] = 1
	}
	raw, err := face.OpenWithWhitening(source, identity.Pack())
	if err != nil {
		return vec.Affine{}, err
	}
	defer raw.(io.Closer).Close()
	people, err := readPeople(raw, filepath.Join(data, "face-lfw"), forWhitening)
	if err != nil {
		return vec.Affine{}, err
	}
	guides, err := readPeople(raw, filepath.Join(data, "face-nuaa-live"), forWhitening)
	if err != nil {
		return vec.Affine{}, err
	}
	fmt.Printf("whitening on %d people, guided by %d\n", len(people), len(guides))
	moments := fit.NewMoments(face.Features)
	for _, p := range people {
		moments.Add(p[0].Candidates.Row(0))
	}
	moments.Shrink(shrinkage)
	whitening, err := fit.Whiten(moments, 0, face.Features)
	if err != nil {
		return vec.Affine{}, err
	}
	shared := sharedDirection(whitening, people, guides)
	return fit.Separate(whitening, shared, shared, face.Features-1)
}

// lookAlikes is enough people that their mean shows none of them. From 15 to 60 did as well.
const lookAlikes = 40

// sharedDirection returns what a group that is rare in LFW has in common. The
// whitening scarcely sees that, so strangers within the group would score high.
// It is the mean of the people most like the guides, of whom it holds nothing.
func sharedDirection(whitening vec.Affine, people, guides []person) vec.Matrix {
	target := meanOf(whitening, guides).Data
	likeness := func(p person) float32 { return vec.Dot(target, meanOf(whitening, []person{p}).Data) }
	ranked := slices.SortedStableFunc(slices.Values(people), func(a, b person) int { return cmp.Compare(likeness(b), likeness(a)) })
	return meanOf(whitening, ranked[:lookAlikes])
}

// meanOf returns the whitened direction of all the people's samples, as one row.
func meanOf(whitening vec.Affine, people []person) vec.Matrix {
	sum, white := vec.NewMatrix(1, face.Features), vec.NewMatrix(1, face.Features)
	for _, sample := range slices.Concat(people...) {
		whitening.Apply(white, sample.Candidates)
		vec.AddScaled(sum.Data, 1, white.Data)
	}
	vec.Normalize(sum.Data)
	return sum
}
