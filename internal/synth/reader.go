package synth

import (
	"image"

	"keyprint/internal/vec"
)

// A reader is the look of a fingerprint sensor.
type reader struct {
	black, white float64 // grey levels; a white above 255 is clipped
	edge         float64 // how sharply a ridge ends
	blur         float64 // pixels
	noise        float64 // deviation in grey levels, as is stripes
	stripes      float64 // of the columns of a capacitive array
	vignette     float64 // the share of light lost in the corners
	halo         float64 // the share of light lost in the valleys
	stain        float64
	stains       swell
}

func newReader(rng source, vigour float64) reader {
	r := reader{stains: newSwell(rng, 170), halo: vigour * rng.between(0, 0.15)}
	switch rng.IntN(3) {
	case 0: // optical, with the background taken away
		r.black, r.white = rng.between(-10, 50), rng.between(256, 290)
		r.edge, r.blur, r.noise = rng.between(2, 5), rng.between(0.5, 0.9), rng.between(1, 4)
	case 1: // optical, as the camera sees it
		r.black, r.white = rng.between(0, 50), rng.between(160, 245)
		r.edge, r.blur, r.noise = rng.between(1.3, 3), rng.between(0.7, 1.1), vigour*rng.between(1.5, 4)
		r.vignette, r.stain = rng.between(0.05, 0.3), rng.between(0.01, 0.04)
	default: // capacitive
		r.black = rng.between(15, 90)
		r.white = min(r.black+rng.between(130/vigour, 190), 245)
		r.edge, r.blur, r.noise = rng.between(3, 7), rng.between(0.4, 0.7), vigour*rng.between(1.5, 4)
		r.stripes, r.stain = rng.between(0.5, 3), rng.between(0, 0.03)
	}
	return r
}

// light returns the brightness at p between ridges, as a share of white.
func (r *reader) light(p Point, contact float64) float64 {
	x, y := 2*p.X/FingerWidth-1, 2*p.Y/FingerHeight-1
	return 1 - r.vignette*(x*x+y*y)/2 - r.halo*contact + r.stain*r.stains.at(p)
}

// digitise turns shades from 0 to 1 into the reader's grey levels, with its noise.
func (r *reader) digitise(shade vec.Matrix, rng source) *image.Gray {
	black := make([]float32, shade.Cols)
	for x := range black {
		black[x] = float32(r.black + r.stripes*rng.NormFloat64())
	}
	img := image.NewGray(image.Rect(0, 0, shade.Cols, shade.Rows))
	span, noise := float32(r.white-r.black), float32(r.noise/74) // 74 is a random byte's deviation
	var bits uint64
	for y := range shade.Rows {
		pix := img.Pix[y*img.Stride:]
		for x, v := range shade.Row(y) {
			if bits >>= 8; x%8 == 0 {
				bits = rng.Uint64()
			}
			pix[x] = uint8(min(max(int(black[x]+span*v+noise*float32(int8(bits))), 0), 255))
		}
	}
	return img
}
