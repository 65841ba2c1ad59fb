package pipeline

import (
	"image"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/sensors"
)

const (
	previewPace = 80 * time.Millisecond
	// At two pixels to a character cell, this fits a terminal of 80×24.
	previewWidth, previewHeight = 72, 42
)

// preview shows a thumbnail, and then erases it.
func preview(img image.Image, show func(api.Preview)) {
	if views, ok := img.(sensors.Views); ok {
		img = views.First()
	}
	size := img.Bounds().Size()
	scale := min(previewWidth/float64(size.X), previewHeight/float64(size.Y))
	grey := vec.NewMatrix(max(int(scale*float64(size.Y)), 1), max(int(scale*float64(size.X)), 1))
	defer clear(grey.Data)
	picture.Resize(grey, img)
	p := api.Preview{Width: uint32(grey.Cols), Grey: make([]byte, len(grey.Data))}
	defer clear(p.Grey)
	for i, level := range grey.Data {
		p.Grey[i] = byte(level)
	}
	show(p)
}
