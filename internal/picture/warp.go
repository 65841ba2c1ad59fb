package picture

import (
	"image"
	"image/draw"
	"math"
)

// A Point is a position in which the centre of pixel (0, 0) is (0.5, 0.5).
type Point struct{ X, Y float32 }

// An Affine takes a point of a crop to the point of the frame that it shows.
type Affine struct{ XX, XY, X0, YX, YY, Y0 float32 }

// At returns where in the frame a point of the crop lies.
func (a Affine) At(p Point) Point {
	return Point{a.XX*p.X + a.XY*p.Y + a.X0, a.YX*p.X + a.YY*p.Y + a.Y0}
}

// Scale returns how many of the frame's pixels one of the crop's spans.
func (a Affine) Scale() float32 {
	return float32(math.Sqrt(math.Abs(float64(a.XX*a.YY - a.XY*a.YX))))
}

// Warp fills dst with a width×height crop of img, as planes of red, green and
// blue from 0 to 255. Beyond the frame it is black. When it shrinks it averages
// several points for each pixel, so that fine texture does not alias. Beyond a
// factor of six it skips pixels, so a larger frame then costs no more.
func Warp(dst []float32, width, height int, img image.Image, to Affine) {
	bounds, size := img.Bounds(), width*height
	red, green, blue := dst[:size], dst[size:2*size], dst[2*size:3*size]
	clear(dst[:3*size])
	if bounds.Empty() {
		return
	}
	switch img := img.(type) {
	case *image.Gray:
		plane{img.Pix, img.Stride, bounds}.warpGrey(red, width, to, 0)
		copy(green, red)
		copy(blue, red)
	case *image.YCbCr:
		plane{img.Y, img.YStride, bounds}.warpGrey(red, width, to, 0)
		part, to := chroma(img, to)
		plane{img.Cb, img.CStride, part}.warpGrey(green, width, to, 128)
		plane{img.Cr, img.CStride, part}.warpGrey(blue, width, to, 128)
		for i, y := range red {
			cb, cr := green[i], blue[i]
			red[i], green[i], blue[i] = level(y+1.402*cr), level(y-0.344136*cb-0.714136*cr), level(y+1.772*cb)
		}
	case *image.RGBA:
		plane{img.Pix, img.Stride, bounds}.warpRGBA(red, green, blue, width, to)
	default:
		part := image.NewRGBA(to.Reach(width, height).Intersect(bounds))
		defer clear(part.Pix)
		draw.Draw(part, part.Rect, img, part.Rect.Min, draw.Src)
		Warp(dst, width, height, part, to)
	}
}

// Reach holds every pixel that a crop reads.
func (a Affine) Reach(width, height int) image.Rectangle {
	var box image.Rectangle
	w, h := float32(width), float32(height)
	for _, corner := range []Point{{0, 0}, {w, 0}, {0, h}, {w, h}} {
		p := a.At(corner)
		box = box.Union(image.Rect(int(p.X)-2, int(p.Y)-2, int(p.X)+2, int(p.Y)+2))
	}
	return box
}

// chroma returns the bounds of the colour planes, and the map on to them.
func chroma(img *image.YCbCr, to Affine) (image.Rectangle, Affine) {
	// COffset knows each ratio: it moves by 4/nx in four columns.
	probe := image.YCbCr{SubsampleRatio: img.SubsampleRatio, CStride: 1}
	nx, ny := 4/probe.COffset(4, 0), 4/probe.COffset(0, 4)
	b, x, y := img.Rect, float32(nx), float32(ny)
	return image.Rect(b.Min.X/nx, b.Min.Y/ny, (b.Max.X-1)/nx+1, (b.Max.Y-1)/ny+1),
		Affine{to.XX / x, to.XY / x, to.X0 / x, to.YX / y, to.YY / y, to.Y0 / y}
}

func level(v float32) float32 {
	if v < 0 {
		return 0
	}
	if v > 255 {
		return 255
	}
	return v
}
