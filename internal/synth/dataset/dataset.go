// Package dataset writes synthetic samples as files, in the layout that keyprint eval reads.
package dataset

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"

	"keyprint/internal/synth"
)

// Palms writes dir/1/1.png to dir/<subjects>/<captures>.png.
func Palms(dir string, subjects, captures int) error {
	for subject := 1; subject <= subjects; subject++ {
		for capture := 1; capture <= captures; capture++ {
			path := filepath.Join(dir, fmt.Sprint(subject), fmt.Sprint(capture, ".png"))
			if err := Write(path, synth.Palm(uint64(subject), uint64(capture))); err != nil {
				return err
			}
		}
	}
	return nil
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
