package pixels

import (
	"cmp"
	"encoding/binary"
	"image"
	"math"
	"math/bits"
)

// A levels table takes a camera's luma and chroma to full range.
type levels struct{ luma, chroma [256]uint8 }

// BT.601 keeps luma within 16 to 235, and chroma within 16 to 240.
var limitedRange, fullRange = stretch(16, 219, 224), stretch(0, 255, 255)

func stretch(black, lumaSpan, chromaSpan float64) *levels {
	clamp := func(v float64) uint8 { return uint8(min(max(math.Round(v), 0), 255)) }
	var l levels
	for v := range 256 {
		l.luma[v] = clamp((float64(v) - black) * 255 / lumaSpan)
		l.chroma[v] = clamp((float64(v)-128)*255/chromaSpan + 128)
	}
	return &l
}

func (d *Decoder) raw(l Layout, data []byte) (image.Image, error) {
	if err := checkSize(l.Width, l.Height); err != nil {
		return nil, err
	}
	pairs := divideUp(l.Width, 2)
	row, rows := 2*l.Width, l.Height
	switch l.Format {
	case YUYV:
		row = 4 * pairs
	case NV12:
		row, rows = 2*pairs, l.Height+divideUp(l.Height, 2)
	case Grey:
		row = l.Width
	}
	l.Stride = cmp.Or(l.Stride, row)
	if l.Stride < row {
		return nil, bad("rows of %d bytes cannot hold %d pixels of %v", l.Stride, l.Width, l.Format)
	}
	// The last row need not be padded.
	if len(data) < row || (len(data)-row)/l.Stride < rows-1 {
		return nil, bad("the frame is cut short: %d bytes are too few for %d×%d pixels of %v", len(data), l.Width, l.Height, l.Format)
	}
	line := func(y int) []byte { return data[y*l.Stride:][:row] }
	table := limitedRange
	if l.FullRange {
		table = fullRange
	}
	switch l.Format {
	case YUYV:
		return unpackYUYV(d.colour(l.Width, l.Height, sampling{2, 1}), line, table), nil
	case NV12:
		return unpackNV12(d.colour(l.Width, l.Height, sampling{2, 2}), line, table), nil
	case Grey:
		img := d.grey(l.Width, l.Height)
		for y := range l.Height {
			copy(img.Pix[y*img.Stride:], line(y))
		}
		return img, nil
	}
	return d.deepGrey(l, line), nil
}

func unpackYUYV(img *image.YCbCr, line func(int) []byte, table *levels) image.Image {
	for y := range img.Rect.Dy() {
		src, luma := line(y), img.Y[y*img.YStride:]
		cb, cr := img.Cb[y*img.CStride:][:img.CStride], img.Cr[y*img.CStride:][:img.CStride]
		for x := range cb {
			p, pair := src[4*x:4*x+4], luma[2*x:2*x+2]
			pair[0], cb[x], pair[1], cr[x] = table.luma[p[0]], table.chroma[p[1]], table.luma[p[2]], table.chroma[p[3]]
		}
	}
	return img
}

func unpackNV12(img *image.YCbCr, line func(int) []byte, table *levels) image.Image {
	height := img.Rect.Dy()
	for y := range height {
		src := line(y)
		luma := img.Y[y*img.YStride:][:len(src)]
		for x, v := range src {
			luma[x] = table.luma[v]
		}
	}
	for y := range divideUp(height, 2) {
		src := line(height + y)
		cb, cr := img.Cb[y*img.CStride:][:img.CStride], img.Cr[y*img.CStride:][:img.CStride]
		for x := range cb {
			cb[x], cr[x] = table.chroma[src[2*x]], table.chroma[src[2*x+1]]
		}
	}
	return img
}

// deepGrey keeps the top eight of the bits in use. V4L2 lets Grey16 hold fewer
// than 16 and does not say how many, so the depth is the least of 10, 12, 14
// and 16 that holds every value so far. It never falls, or a dark frame would
// look as bright as a lit one.
func (d *Decoder) deepGrey(l Layout, line func(int) []byte) image.Image {
	switch l.Format {
	case Grey10:
		d.shift = 2
	case Grey12:
		d.shift = 4
	default:
		var used uint16
		for y := range l.Height {
			for src := line(y); len(src) >= 2; src = src[2:] {
				used |= binary.LittleEndian.Uint16(src)
			}
		}
		d.shift = max(d.shift, 2, 2*divideUp(bits.Len16(used), 2)-8)
	}
	img := d.grey(l.Width, l.Height)
	for y := range l.Height {
		src, dst := line(y), img.Pix[y*img.Stride:][:l.Width]
		for x := range dst {
			dst[x] = uint8(min(binary.LittleEndian.Uint16(src[2*x:])>>d.shift, 255))
		}
	}
	return img
}
