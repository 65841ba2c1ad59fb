package synth

import (
	"bytes"
	"testing"
)

// That captures match their own identity and no other is tested in models/palm.
func TestPalmDependsOnBothNumbersAndNothingElse(t *testing.T) {
	palm := Palm(1, 2).Pix
	if !bytes.Equal(palm, Palm(1, 2).Pix) {
		t.Error("the same numbers drew two palms")
	}
	if bytes.Equal(palm, Palm(1, 3).Pix) || bytes.Equal(palm, Palm(2, 2).Pix) || bytes.Equal(palm, Palm(2, 1).Pix) {
		t.Error("other numbers drew the same palm")
	}
}

func BenchmarkPalm(b *testing.B) {
	for b.Loop() {
		Palm(1, 2)
	}
}
