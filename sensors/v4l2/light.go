package v4l2

import (
	"image"
	"slices"
)

// grid is how many pixels are sampled, each way, to judge a frame's light.
const grid = 32

// sample calls see with the luma of pixels spread over r.
func sample(img image.Image, r image.Rectangle, see func(luma uint8)) {
	var pix []uint8
	var stride int
	switch img := img.(type) {
	case *image.Gray:
		pix, stride = img.Pix, img.Stride
	case *image.YCbCr:
		pix, stride = img.Y, img.YStride
	}
	for y := range grid {
		row := pix[(r.Min.Y+(2*y+1)*r.Dy()/(2*grid))*stride:]
		for x := range grid {
			see(row[r.Min.X+(2*x+1)*r.Dx()/(2*grid)])
		}
	}
}

func isBlack(img image.Image) bool {
	bright := 0
	sample(img, img.Bounds(), func(luma uint8) {
		if luma > blackLevel {
			bright++
		}
	})
	return bright*blackShare < grid*grid
}

// middleBrightness is the mean over the middle half of each side: an emitter
// lights the subject there, and a window behind it is bright in every frame.
func middleBrightness(img image.Image) float64 {
	size, sum := img.Bounds().Size(), 0
	sample(img, image.Rectangle{size.Div(4), size.Sub(size.Div(4))}, func(luma uint8) { sum += int(luma) })
	return float64(sum) / (grid * grid)
}

// A strobe tells an infrared camera's lit frames from its unlit ones. It does
// not count on strict turns, since frames get dropped. Under a steady light
// every frame is lit but the first, which has nothing to be compared with.
type strobe struct{ recent []float64 }

func (s *strobe) lit(brightness float64) bool {
	lit := len(s.recent) > 0 && brightness >= litShare*slices.Max(s.recent)
	s.recent = append(s.recent[max(0, len(s.recent)+1-litMemory):], brightness)
	return lit
}
