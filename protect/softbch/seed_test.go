package softbch

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAgainKeepsEachPartsSeedAndNothingElse(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	schemes, templates := make([]Scheme, 2), [][]float32{slices.Repeat([]float32{1}, 127), slices.Repeat([]float32{1}, 512)}
	old, oldMessage, err := Fuse(schemes, templates, 64, source)
	if err != nil {
		t.Fatal(err)
	}
	for length, kept := range map[int]bool{len(old): true, len(old) - 1: false, 3: false} {
		helper, message, err := Fuse(schemes, templates, 64, Again(old[:length], source))
		if err != nil || bytes.Equal(message, oldMessage) {
			t.Fatalf("after %d bytes the message is not new: %v", length, err)
		}
		for _, at := range []int{headerSize, helperSize(127) + headerSize} {
			if bytes.Equal(helper[at:][:seedSize], old[at:][:seedSize]) != kept {
				t.Errorf("after %d bytes, keeping the seed at %d should be %t", length, at, kept)
			}
		}
	}
}
