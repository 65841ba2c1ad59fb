package face

import (
	"image"
	"math"

	"keyprint/internal/vec"
)

// A crop is judged in a grid of square cells, whose means shed the sensor's noise.
const (
	cellsAcross, cellsDown = 15, 16
	cells                  = cellsAcross * cellsDown
)

// burnt is the level above which a channel counts as clipped.
const burnt = 248

// A grid says where the cells lie, in a crop's pixels.
type grid struct{ left, top, cellSide int }

var (
	// innerView shows the face from the brows to the lower lip, and innerFace spans it.
	innerView = framing{side: 64, zoom: 1, drop: 14}
	innerFace = grid{2, 0, 4}
	// wholeScene spans the spoof check's crop.
	wholeScene = grid{2, 0, spoofSide / cellsDown}
)

// A look describes the light on a face or a scene.
type look struct {
	// brightness is the mean grey level, and white the share of cells that are burnt out.
	brightness, white float32
	// sharpness is the detail between neighbouring cells over the contrast among all.
	sharpness float32
	// colour is the chroma, in grey levels, that brightness does not predict.
	// It is near zero for a grey picture in any tint.
	colour float32
}

// look measures the face that has these landmarks.
func (l *landmarks) look(frame image.Image) look {
	crop := takePixels(innerView.side, innerView.side, frame, innerView.of(l.alignment()))
	defer crop.release()
	return measure(crop, innerFace)
}

func measure(crop *pixels, g grid) look {
	planes := vec.NewMatrix(4, cells)
	defer clear(planes.Data)
	grey, blueness, redness, unclipped := planes.Row(0), planes.Row(1), planes.Row(2), planes.Row(3)
	for i := range unclipped {
		unclipped[i] = 1
	}
	red, green, blue := crop.plane(0), crop.plane(1), crop.plane(2)
	share := 1 / float32(g.cellSide*g.cellSide)
	for y := range cellsDown * g.cellSide {
		for x := range cellsAcross * g.cellSide {
			i, cell := (g.top+y)*crop.width+g.left+x, y/g.cellSide*cellsAcross+x/g.cellSide
			// JFIF's weights.
			luma := 0.299*red[i] + 0.587*green[i] + 0.114*blue[i]
			grey[cell] += share * luma
			blueness[cell] += share * (blue[i] - luma) / 1.772
			redness[cell] += share * (red[i] - luma) / 1.402
			if red[i] > burnt || green[i] > burnt || blue[i] > burnt {
				unclipped[cell] = 0
			}
		}
	}
	l := look{brightness: mean(grey)}
	for i, level := range grey {
		if level > burnt {
			l.white += 1.0 / cells
		}
		grey[i] -= l.brightness
		// A channel that clips shifts the hue, which would pass for colour.
		blueness[i] *= unclipped[i]
		redness[i] *= unclipped[i]
	}
	l.sharpness = sharpness(grey)
	removeTint(grey, unclipped, blueness, redness)
	l.colour = root((vec.Dot(blueness, blueness) + vec.Dot(redness, redness)) / max(vec.Dot(unclipped, unclipped), 1))
	return l
}

// sharpness takes cells whose mean is zero.
func sharpness(grey []float32) float32 {
	var detail float32
	for y := 1; y < cellsDown-1; y++ {
		for x := 1; x < cellsAcross-1; x++ {
			i := y*cellsAcross + x
			d := grey[i] - (grey[i-1]+grey[i+1]+grey[i-cellsAcross]+grey[i+cellsAcross])/4
			detail += d * d
		}
	}
	return root(detail / max(vec.Dot(grey, grey), 1))
}

// removeTint subtracts from each chroma the cubic in grey that fits it best,
// over the cells whose mask is 1.
func removeTint(grey, mask []float32, chromas ...[]float32) {
	basis := vec.NewMatrix(4, cells)
	defer clear(basis.Data)
	for power := range basis.Rows {
		term := basis.Row(power)
		for i := range term {
			if term[i] = mask[i]; power > 0 {
				term[i] = grey[i] * basis.Row(power - 1)[i]
			}
		}
		for lower := range power {
			vec.AddScaled(term, -vec.Dot(term, basis.Row(lower)), basis.Row(lower))
		}
		vec.Normalize(term)
		for _, chroma := range chromas {
			vec.AddScaled(chroma, -vec.Dot(chroma, term), term)
		}
	}
}

func mean(values []float32) float32 {
	var sum float32
	for _, v := range values {
		sum += v
	}
	return sum / float32(len(values))
}

func root(v float32) float32 { return float32(math.Sqrt(float64(v))) }
