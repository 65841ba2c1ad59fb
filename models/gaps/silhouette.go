package gaps

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

const (
	// maxSide is the longer side, in pixels, at which a frame is examined.
	maxSide = 352
	// The palm is at least this share of the way from the ground's level to the hand's.
	palmShare = 0.45
	// A hand and its forearm cover at most this many of the palm's discs.
	maxBright = 7
	// The ground has at most this share of the hand's level.
	maxGround = 0.35
	minHand   = 30 // grey levels; a dimmer hand is mostly noise
	minRadius = 12 // pixels of the silhouette
)

// A silhouette is a small grey copy of a frame. Its points are complex numbers
// x+yi, with y down and the centre of the first pixel at 0.5+0.5i.
type silhouette struct {
	grey         vec.Matrix
	bounds       image.Rectangle // the frame's
	ground, hand float32         // grey levels
	edge         float32         // the level below which a pixel is ground
	// centre and radius are those of the largest disc within the hand.
	centre complex128
	radius float64
}

func newSilhouette(frame image.Image) *silhouette {
	b := frame.Bounds()
	long := max(b.Dx(), b.Dy(), maxSide)
	s := &silhouette{grey: vec.NewMatrix(max(b.Dy()*maxSide/long, 1), max(b.Dx()*maxSide/long, 1)), bounds: b}
	picture.Resize(s.grey, frame)
	var filter picture.Filter
	defer filter.Wipe()
	filter.Blur(s.grey, s.grey, picture.Gaussian(0.8))

	var counts [256]int
	for _, level := range s.grey.Data {
		counts[uint8(level)]++
	}
	// A hand that fills the frame leaves little ground, and a far one little hand.
	total, darker := len(s.grey.Data), 0
	for level, count := range counts {
		if darker <= total/100 {
			s.ground = float32(level)
		}
		if darker <= total-total/40 {
			s.hand = float32(level)
		}
		darker += count
	}
	return s
}

func (s *silhouette) wipe() { clear(s.grey.Data) }

func (s *silhouette) level(share float32) float32 { return s.ground + share*(s.hand-s.ground) }

func (s *silhouette) toFrame(p complex128) complex128 {
	return complex(
		float64(s.bounds.Min.X)+real(p)*float64(s.bounds.Dx())/float64(s.grey.Cols),
		float64(s.bounds.Min.Y)+imag(p)*float64(s.bounds.Dy())/float64(s.grey.Rows))
}

// at says whether a point is ground, and whether it is in view.
func (s *silhouette) at(p complex128) (ground, seen bool) {
	x, y := real(p), imag(p)
	if !(x >= 0 && y >= 0 && x < float64(s.grey.Cols) && y < float64(s.grey.Rows)) {
		return false, false
	}
	return s.grey.Data[int(y)*s.grey.Cols+int(x)] < s.edge, true
}

// findDisc uses a chamfer distance on every other pixel. Beyond the frame is ground.
func (s *silhouette) findDisc() {
	const straight, slant = 5, 7
	cols, rows, skin := s.grey.Cols/2+2, s.grey.Rows/2+2, s.level(palmShare)
	depth := make([]int16, cols*rows)
	defer clear(depth)
	for y := 1; y < rows-1; y++ {
		for x, i := 1, y*cols+1; x < cols-1; x, i = x+1, i+1 {
			if s.grey.Data[(2*y-2)*s.grey.Cols+2*x-2] > skin {
				depth[i] = min(min(depth[i-1], depth[i-cols])+straight, min(depth[i-cols-1], depth[i-cols+1])+slant)
			}
		}
	}
	var deepest int16
	for i := len(depth) - cols - 2; i > cols; i-- {
		depth[i] = min(depth[i], min(depth[i+1], depth[i+cols])+straight, min(depth[i+cols-1], depth[i+cols+1])+slant)
		if depth[i] > deepest {
			deepest, s.centre = depth[i], complex(float64(2*(i%cols))-1.5, float64(2*(i/cols))-1.5)
		}
	}
	s.radius = 2 * float64(deepest) / straight
}

func (s *silhouette) brightArea() (pixels float64) {
	skin := s.level(palmShare)
	for _, level := range s.grey.Data {
		if level > skin {
			pixels++
		}
	}
	return pixels
}

// reach returns how far the hand goes from its centre in a direction, or
// infinity if it goes out of view or beyond where a gap can be.
func (s *silhouette) reach(direction complex128) float64 {
	for r := 0.9 * s.radius; r < 2*s.radius; r += 0.7 {
		ground, seen := s.at(s.centre + direction*complex(r, 0))
		if ground {
			return r
		}
		if !seen {
			break
		}
	}
	return math.Inf(1)
}
