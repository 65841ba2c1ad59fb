package sensors

import (
	"image"
	"image/color"
	"strings"
)

// Join names several traits, kinds or sensors as one. Split undoes it.
func Join(names []string) string { return strings.Join(names, "+") }

// Split returns the names that Join joined.
func Split(joined string) []string { return strings.Split(joined, "+") }

// Views is the image of a frame from several sensors: a frame of each, in the
// order of their traits. One that showed nothing has no Image. As a picture it
// is the first that has.
type Views []Frame

// First returns that picture.
func (v Views) First() image.Image {
	for _, frame := range v {
		if frame.Image != nil {
			return frame.Image
		}
	}
	return image.NewGray(image.Rect(0, 0, 1, 1))
}

// ColorModel implements image.Image.
func (v Views) ColorModel() color.Model { return v.First().ColorModel() }

// Bounds implements image.Image.
func (v Views) Bounds() image.Rectangle { return v.First().Bounds() }

// At implements image.Image.
func (v Views) At(x, y int) color.Color { return v.First().At(x, y) }
