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
// several points for each pixel, so that fine texture does not alias.
func Warp(dst []float32, width, height int, img image.Image, to Affine) {
	planes, ycbcr, wipe := planesOf(img)
	defer wipe()
	bounds, size := img.Bounds(), width*height
	to.X0, to.Y0 = to.X0-float32(bounds.Min.X), to.Y0-float32(bounds.Min.Y)
	red, green, blue := dst[:size], dst[size:2*size], dst[2*size:3*size]
	for i, p := range planes {
		black := float32(0)
		if ycbcr && i > 0 {
			black = 128
		}
		p.warp(dst[i*size:(i+1)*size], width, to, bounds.Size(), black)
	}
	switch {
	case len(planes) == 1:
		copy(green, red)
		copy(blue, red)
	case ycbcr:
		for i, y := range red {
			cb, cr := green[i]-128, blue[i]-128
			red[i], green[i], blue[i] = level(y+1.402*cr), level(y-0.344136*cb-0.714136*cr), level(y+1.772*cb)
		}
	}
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

// A plane is one channel, which may have fewer pixels than its image.
type plane struct {
	pix           []uint8
	step, stride  int
	width, height int
}

func planesOf(img image.Image) (planes []plane, ycbcr bool, wipe func()) {
	bounds := img.Bounds()
	w, h := bounds.Dx(), bounds.Dy()
	wipe = func() {}
	switch img := img.(type) {
	case *image.Gray:
		return []plane{{img.Pix, 1, img.Stride, w, h}}, false, wipe
	case *image.YCbCr:
		last := img.COffset(bounds.Max.X-1, bounds.Max.Y-1)
		cw, ch := last%img.CStride+1, last/img.CStride+1
		return []plane{{img.Y, 1, img.YStride, w, h}, {img.Cb, 1, img.CStride, cw, ch}, {img.Cr, 1, img.CStride, cw, ch}}, true, wipe
	}
	rgba, ok := img.(*image.RGBA)
	if !ok {
		rgba = image.NewRGBA(bounds)
		draw.Draw(rgba, bounds, img, bounds.Min, draw.Src)
		wipe = func() { clear(rgba.Pix) }
	}
	for c := range 3 {
		planes = append(planes, plane{rgba.Pix[c:], 4, rgba.Stride, w, h})
	}
	return planes, false, wipe
}

func (p plane) warp(dst []float32, width int, to Affine, frame image.Point, black float32) {
	w, h := float32(p.width), float32(p.height)
	sx, sy := w/float32(frame.X), h/float32(frame.Y)
	to = Affine{to.XX * sx, to.XY * sx, to.X0 * sx, to.YX * sy, to.YY * sy, to.Y0 * sy}
	// A bilinear tap covers two pixels each way.
	taps := min(max(int(to.Scale()/2+0.9), 1), 8)
	share := 1 / float32(taps*taps)
	clear(dst)
	for tap := range taps * taps {
		for y := range len(dst) / width {
			row := dst[y*width : (y+1)*width]
			start := to.At(Point{(float32(tap%taps) + 0.5) / float32(taps), float32(y) + (float32(tap/taps)+0.5)/float32(taps)})
			for x := range row {
				u, v := start.X+float32(x)*to.XX, start.Y+float32(x)*to.YX
				if u >= 0 && v >= 0 && u <= w && v <= h {
					row[x] += share * p.at(u-0.5, v-0.5)
				} else {
					row[x] += share * black
				}
			}
		}
	}
}

// at interpolates between pixel centres, and repeats the edge for the last half pixel.
func (p *plane) at(u, v float32) float32 {
	x, y := int(u), int(v)
	fx, fy := u-float32(x), v-float32(y)
	right, down := p.step, p.stride
	if fx < 0 || x+1 >= p.width {
		right = 0
	}
	if fy < 0 || y+1 >= p.height {
		down = 0
	}
	i := y*p.stride + x*p.step
	a, b := float32(p.pix[i]), float32(p.pix[i+down])
	a += fx * (float32(p.pix[i+right]) - a)
	b += fx * (float32(p.pix[i+down+right]) - b)
	return a + fy*(b-a)
}
