package main

import (
	"testing"

	"keyprint/internal/synth/dataset"
	"keyprint/internal/testenv"
)

// TestVeinScripts runs testdata/vein/, with synthetic hands in $V and a cropped palm in $P.
func TestVeinScripts(t *testing.T) {
	hands, palms := t.TempDir(), t.TempDir()
	testenv.Must(t, dataset.Set{Trait: "vein", First: 1, Subjects: 2, Captures: 6}.Draw(hands))
	testenv.Must(t, dataset.Palms(palms, 1, 1))
	scripts(t, "testdata/vein", "V="+hands, "P="+palms)
}
