package face

import (
	"image"
	"slices"
	"sync"

	"golang.org/x/image/draw"

	"keyprint/internal/picture"
	"keyprint/models/onnx"
)

// pixels is a crop as planes of red, green and blue, from 0 to 255.
type pixels struct {
	width, height int
	data          []float32
}

// spare holds only wiped crops. Reusing them keeps the heap small.
var spare = sync.Pool{New: func() any { return new(pixels) }}

func newPixels(width, height int) *pixels {
	p, size := spare.Get().(*pixels), 3*width*height
	p.width, p.height, p.data = width, height, slices.Grow(p.data[:0], size)[:size]
	return p
}

// takePixels cuts a crop from a frame. The caller releases it.
func takePixels(width, height int, frame image.Image, to picture.Affine) *pixels {
	p := newPixels(width, height)
	picture.Warp(p.data, width, height, frame, to)
	return p
}

// samplePixels scales a part of a frame to size, in the top left corner of a black
// crop. Unlike takePixels it reads four pixels for each and never averages more,
// as OpenCV did when the networks were trained: the spoof check takes a smoothed
// face for a print. So the cost does not depend on the frame's size either.
func samplePixels(width, height int, frame image.Image, part image.Rectangle, size image.Point) *pixels {
	scaled := image.NewRGBA(image.Rect(0, 0, width, height))
	defer clear(scaled.Pix)
	scale := func(top, bottom int) {
		draw.ApproxBiLinear.Scale(scaled.SubImage(image.Rect(0, top, width, bottom)).(*image.RGBA), image.Rectangle{Max: size}, frame, part, draw.Src, nil)
	}
	var lower sync.WaitGroup
	lower.Go(func() { scale(size.Y/2, size.Y) })
	scale(0, size.Y/2)
	lower.Wait()
	p := newPixels(width, height)
	for c := range 3 {
		plane := p.plane(c)
		for i := range plane {
			plane[i] = float32(scaled.Pix[4*i+c])
		}
	}
	return p
}

// release wipes the crop, which must not be used again.
func (p *pixels) release() {
	clear(p.data)
	spare.Put(p)
}

func (p *pixels) plane(i int) []float32 {
	size := p.width * p.height
	return p.data[i*size:][:size]
}

// mirror swaps left and right.
func (p *pixels) mirror() {
	for row := range slices.Chunk(p.data, p.width) {
		slices.Reverse(row)
	}
}

// swapRedAndBlue gives the order of networks that were trained with OpenCV.
func (p *pixels) swapRedAndBlue() {
	red, blue := p.plane(0), p.plane(2)
	for i := range red {
		red[i], blue[i] = blue[i], red[i]
	}
}

// through runs a network on the crop. The caller wipes the outputs.
func (p *pixels) through(net *onnx.Net) ([][]float32, error) {
	return net.Run(p.data, 1, 3, int64(p.height), int64(p.width))
}

func wipe(outputs [][]float32) {
	for _, output := range outputs {
		clear(output)
	}
}
