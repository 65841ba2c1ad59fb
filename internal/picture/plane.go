package picture

import (
	"encoding/binary"
	"image"
)

const (
	// Positions have this many bits after the point.
	fraction = 32
	half     = 1 << (fraction - 1)
	// A tap's four weights sum to 1<<weightBits, so a weighted level fits in a
	// lane, and three lanes in a word.
	weightBits = 13
	lane       = 8 + weightBits
	// maxTaps is how many points are averaged each way, at most.
	maxTaps = 3
)

// A plane is an image's pixels, or one channel of them.
type plane struct {
	pix    []uint8
	stride int
	bounds image.Rectangle
}

// A line is a row of taps, measured from the centre of the plane's first pixel.
type line struct{ u, v, du, dv int64 }

// scan calls add with each line of taps, the index of its row's first pixel,
// and what a weighted level counts for.
func (p plane) scan(size, width int, to Affine, add func(l line, first int, share float32)) {
	// A bilinear tap covers two pixels each way.
	taps := min(max(int(to.Scale()/2+0.9), 1), maxTaps)
	share := 1 / float32(taps*taps<<weightBits)
	fixed := func(v float32, from int) int64 { return int64(float64(v)*(1<<fraction)) - int64(from)<<fraction }
	for y, first := 0, 0; first < size; y, first = y+1, first+width {
		for tap := range taps * taps {
			start := to.At(Point{(float32(tap%taps) + 0.5) / float32(taps), float32(y) + (float32(tap/taps)+0.5)/float32(taps)})
			u, v := fixed(start.X, p.bounds.Min.X)-half, fixed(start.Y, p.bounds.Min.Y)-half
			add(line{u, v, fixed(to.XX, 0), fixed(to.YX, 0)}, first, share)
		}
	}
}

// weight returns how far a position is past a pixel's centre.
func weight(at int64) uint64 { return uint64(uint32(at) >> (fraction - weightBits)) }

// within says whether a position is on a side of that many pixels.
func within(at int64, pixels int) bool { return uint64(at+half) < uint64(pixels)<<fraction }

// neighbours returns the pixels on each side of a position, repeating the edge for the last half pixel.
func neighbours(at int64, pixels int) (before, after int) {
	i := int(at >> fraction)
	return max(i, 0), min(i+1, pixels-1)
}

// blend interpolates between four levels, or four words of lanes. A lane may
// borrow from the next on the way, but the sum pays it back.
func blend(a, b, c, d, fx, fy uint64) uint64 {
	return a<<weightBits + (b-a)*fx + (c-a)*fy + (a-b-c+d)*(fx*fy>>weightBits)
}

// warpGrey adds the plane's levels, less zero, to dst.
func (p plane) warpGrey(dst []float32, width int, to Affine, zero int64) {
	p.scan(len(dst), width, to, func(l line, first int, share float32) {
		p.addGrey(dst[first:first+width], l, share, zero<<weightBits)
	})
}

func (p *plane) addGrey(row []float32, l line, share float32, zero int64) {
	pix, stride, w, h := p.pix, p.stride, p.bounds.Dx(), p.bounds.Dy()
	for x := range row {
		if within(l.v, h) && within(l.u, w) {
			left, right := neighbours(l.u, w)
			top, bottom := neighbours(l.v, h)
			top, bottom = top*stride, bottom*stride
			sum := blend(uint64(pix[top+left]), uint64(pix[top+right]), uint64(pix[bottom+left]), uint64(pix[bottom+right]), weight(l.u), weight(l.v))
			row[x] += share * float32(int64(sum)-zero)
		}
		l.u, l.v = l.u+l.du, l.v+l.dv
	}
}

// warpRGBA adds the plane's colours to the three rows, all in one pass.
func (p plane) warpRGBA(red, green, blue []float32, width int, to Affine) {
	p.scan(len(red), width, to, func(l line, first int, share float32) {
		p.addRGBA(red[first:first+width], green[first:], blue[first:], l, share)
	})
}

func (p *plane) addRGBA(red, green, blue []float32, l line, share float32) {
	const mask = 1<<lane - 1
	pix, stride, w, h := p.pix, p.stride, p.bounds.Dx(), p.bounds.Dy()
	green, blue = green[:len(red)], blue[:len(red)]
	lanes := func(i int) uint64 {
		c := uint64(binary.LittleEndian.Uint32(pix[i : i+4 : i+4]))
		return c&0xff | c&0xff00<<(lane-8) | c&0xff0000<<(2*lane-16)
	}
	for x := range red {
		if within(l.v, h) && within(l.u, w) {
			left, right := neighbours(l.u, w)
			top, bottom := neighbours(l.v, h)
			top, bottom = top*stride, bottom*stride
			sum := blend(lanes(top+4*left), lanes(top+4*right), lanes(bottom+4*left), lanes(bottom+4*right), weight(l.u), weight(l.v))
			red[x] += share * float32(int64(sum&mask))
			green[x] += share * float32(int64(sum>>lane&mask))
			blue[x] += share * float32(int64(sum>>(2*lane)))
		}
		l.u, l.v = l.u+l.du, l.v+l.dv
	}
}
