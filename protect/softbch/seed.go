package softbch

import (
	"bytes"
	"io"
)

// Again returns random bytes for Bind or Fuse that keep the rotations of earlier
// helper data, which must be of the same models and outlive the reader. Under two
// rotations, one person's magnitudes solve each other; under one they only repeat.
//
// The same models give the same length, whose codes nest. Records of other
// traits must never share a rotation: their signs would add up to a word of each
// of two unlike codes, which gives both messages away.
func Again(helper []byte, rand io.Reader) io.Reader {
	var seeds []io.Reader
	for len(helper) > 0 {
		if len(helper) < headerSize || helper[0] != wholeVersion || len(helper) < helperSize(dimensions(helper)) {
			return rand
		}
		seeds = append(seeds, bytes.NewReader(helper[headerSize:][:seedSize]))
		helper = helper[helperSize(dimensions(helper)):]
	}
	return io.MultiReader(append(seeds, rand)...)
}
