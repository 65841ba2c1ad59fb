// Package dataset writes synthetic samples as files, in the layout that keyprint eval reads.
package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyprint/internal/synth"
)

// generators has one entry for each trait.
var generators = map[string]func(identity, capture uint64) *image.Gray{
	"finger": synth.Finger,
	"iris":   synth.Eye,
	"palm":   synth.Palm,
	"vein":   synth.Vein,
}

// Traits returns the names of the traits that can be drawn, in order.
func Traits() []string { return slices.Sorted(maps.Keys(generators)) }

// A Set is a run of subjects of one trait. A subject's number is its identity,
// so sets for training and testing stay apart by starting at different numbers.
type Set struct {
	Trait                     string
	First, Subjects, Captures int
}

// Draw writes dir/<subject>/<capture>.png, with captures numbered from 1.
func (s Set) Draw(dir string) error {
	generate, ok := generators[s.Trait]
	if !ok {
		return fmt.Errorf("there is no synthetic %q: choose from %s", s.Trait, strings.Join(Traits(), ", "))
	}
	if s.First < 0 || s.Subjects < 1 || s.Captures < 1 {
		return errors.New("the first subject must be 0 or more, and the numbers of subjects and captures 1 or more")
	}
	for i := range s.Subjects {
		subject := uint64(s.First) + uint64(i)
		for capture := 1; capture <= s.Captures; capture++ {
			path := filepath.Join(dir, fmt.Sprint(subject), fmt.Sprint(capture, ".png"))
			if err := Write(path, generate(subject, uint64(capture))); err != nil {
				return err
			}
		}
	}
	return nil
}

// Palms draws the palms of subjects from 1 up.
func Palms(dir string, subjects, captures int) error {
	return Set{Trait: "palm", First: 1, Subjects: subjects, Captures: captures}.Draw(dir)
}

// Write saves one image as a PNG file, and makes its folders.
func Write(path string, img image.Image) error {
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, img); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}
