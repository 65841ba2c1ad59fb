// Package picture is the pixel plumbing that models share: any image to grey,
// resizing and blurring. It knows no trait, and wipes the memory that it uses.
package picture

import (
	"image"
	"image/draw"

	"keyprint/internal/vec"
)

// Resize fills dst with img in grey levels from 0 to 255, one row of pixels to
// a row. Each value is the mean of the area that it covers, so fine texture
// does not alias. img must not be empty.
func Resize(dst vec.Matrix, img image.Image) {
	bounds := img.Bounds()
	width, height := bounds.Dx(), bounds.Dy()
	source := newRowReader(img)
	defer source.wipe()
	line := make([]float32, dst.Cols)
	defer clear(line)
	clear(dst.Data)
	// Positions are counted in units that divide both pixel sizes: a source
	// pixel is dst.Rows high and a result's pixel is height high.
	scale := 1 / (float32(width) * float32(height))
	for y := range height {
		resizeRow(line, source.row(bounds.Min.Y+y))
		for at, end := y*dst.Rows, (y+1)*dst.Rows; at < end; {
			row := at / height
			next := min(end, (row+1)*height)
			vec.AddScaled(dst.Row(row), float32(next-at)*scale, line)
			at = next
		}
	}
}

// resizeRow sets dst to len(src) times the means of the spans of src.
func resizeRow(dst []float32, src []uint8) {
	x, left := 0, len(dst)
	for i := range dst {
		sum, need := 0, len(src)
		for need >= left {
			sum += left * int(src[x])
			need -= left
			x, left = x+1, len(dst)
		}
		if need > 0 {
			sum += need * int(src[x])
			left -= need
		}
		dst[i] = float32(sum)
	}
}

// A rowReader gives an image's rows in grey, without copying where it can.
type rowReader struct {
	img  image.Image
	rgba *image.RGBA // one row, for images with no grey plane
	grey []uint8
}

func newRowReader(img image.Image) rowReader {
	switch img.(type) {
	case *image.Gray, *image.YCbCr:
		return rowReader{img: img}
	}
	width := img.Bounds().Dx()
	return rowReader{img: img, rgba: image.NewRGBA(image.Rect(0, 0, width, 1)), grey: make([]uint8, width)}
}

func (r rowReader) row(y int) []uint8 {
	bounds := r.img.Bounds()
	switch img := r.img.(type) {
	case *image.Gray:
		return img.Pix[img.PixOffset(bounds.Min.X, y):][:bounds.Dx()]
	case *image.YCbCr:
		return img.Y[img.YOffset(bounds.Min.X, y):][:bounds.Dx()]
	}
	draw.Draw(r.rgba, r.rgba.Rect, r.img, image.Pt(bounds.Min.X, y), draw.Src)
	for x := range r.grey {
		p := r.rgba.Pix[4*x:][:3]
		// JFIF's luma weights, so that every colour model gives the same grey.
		r.grey[x] = uint8((19595*uint32(p[0]) + 38470*uint32(p[1]) + 7471*uint32(p[2]) + 1<<15) >> 16)
	}
	return r.grey
}

func (r rowReader) wipe() {
	if r.rgba != nil {
		clear(r.rgba.Pix)
		clear(r.grey)
	}
}
