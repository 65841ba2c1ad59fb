package eye

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

const (
	// glintReach is half the width of the largest reflection, and glintHalo how far its glow spreads, in pixels.
	glintReach, glintHalo = 6, 2
	// pedestal is added to grey levels before their logarithm, so that noise in black is no edge.
	pedestal = 12
)

// A scene is a frame at the working size. It wipes all the planes that it hands out.
type scene struct {
	grey vec.Matrix
	// glint is 1 on reflections, and tone is the logarithm of grey with them filled in, a little blurred.
	glint, tone vec.Matrix
	// black is the tone of the darkest patch.
	black  float32
	filter picture.Filter
	planes []vec.Matrix
}

func (s *scene) plane(rows, cols int) vec.Matrix {
	s.planes = append(s.planes, vec.NewMatrix(rows, cols))
	return s.planes[len(s.planes)-1]
}

func (s *scene) wipe() {
	for _, p := range s.planes {
		clear(p.Data)
	}
	s.filter.Wipe()
}

func newScene(frame image.Image, scale float64) *scene {
	width, height := int(float64(frame.Bounds().Dx())/scale+0.5), int(float64(frame.Bounds().Dy())/scale+0.5)
	s := new(scene)
	s.grey, s.glint, s.tone = s.plane(height, width), s.plane(height, width), s.plane(height, width)
	picture.Resize(s.grey, frame)

	// An opening takes away whatever is bright and narrow.
	levels, marks, spare := make([]uint8, width*height), make([]uint8, width*height), make([]uint8, width*height)
	defer func() { clear(levels); clear(marks); clear(spare) }()
	for i, g := range s.grey.Data {
		levels[i] = 255 - uint8(g)
	}
	dilate(levels, spare, width, glintReach)
	for i := range levels {
		levels[i] = 255 - levels[i]
	}
	dilate(levels, spare, width, glintReach)
	for i, g := range s.grey.Data {
		if g > 1.6*float32(levels[i])+45 {
			marks[i] = 1
		}
	}
	dilate(marks, spare, width, glintHalo)

	var logs [256]float32
	for i := range logs {
		logs[i] = float32(math.Log(float64(i + pedestal)))
	}
	for i, g := range s.grey.Data {
		if marks[i] == 0 {
			levels[i] = uint8(g)
		}
		s.glint.Data[i], s.tone.Data[i] = float32(marks[i]), logs[levels[i]]
	}
	s.filter.Blur(s.tone, s.tone, picture.Gaussian(0.8))
	return s
}

// dilate sets each pixel to the greatest within reach, down and across.
func dilate(pix, spare []uint8, width, reach int) {
	for _, stride := range []int{1, width} {
		for done := 0; done < reach; {
			step := min(2*done+1, reach-done)
			done += step
			// Rows run into each other, which spoils only the frame's sides.
			shift := step * stride
			copy(spare, pix)
			middle, before, after := pix[shift:len(pix)-shift], spare, spare[2*shift:]
			for i, v := range middle {
				middle[i] = uint8(max(uint32(v), uint32(before[i]), uint32(after[i])))
			}
		}
	}
}

// read interpolates between pixels, repeating the edge.
func read(m vec.Matrix, x, y float32) float32 {
	x, y = clamp(x, 0, float32(m.Cols)-1.01), clamp(y, 0, float32(m.Rows)-1.01)
	col, row := int(x), int(y)
	fx, fy := x-float32(col), y-float32(row)
	top := m.Data[row*m.Cols+col:]
	a, b := top[0]+fx*(top[1]-top[0]), top[m.Cols]+fx*(top[m.Cols+1]-top[m.Cols])
	return a + fy*(b-a)
}

// clamp is quicker than min and max, which must look for NaN. It takes that for low.
func clamp(v, low, high float32) float32 {
	if v > high {
		return high
	}
	if v >= low {
		return v
	}
	return low
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

func hypot(x, y float32) float32 { return float32(math.Sqrt(float64(x*x + y*y))) }

// saturate is near v/knee for small v, and never passes 1 either way.
func saturate(v, knee float32) float32 { return v / (abs(v) + knee) }
