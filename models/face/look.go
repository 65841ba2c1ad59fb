package face

import (
	"math"

	"keyprint/internal/vec"
)

// The part of the aligned crop that is all face, from the brows to the lower
// lip, is judged in square cells. Their means shed the sensor's noise.
const (
	innerLeft, innerTop = 26, 38
	cellSide            = 4
	cellsAcross         = 15
	cellsDown           = 16
	cells               = cellsAcross * cellsDown
)

// A look describes the light on a face.
type look struct {
	// brightness is the mean grey level, and white the share of cells that are burnt out.
	brightness, white float32
	// sharpness is the detail between neighbouring cells over the contrast among all.
	sharpness float32
	// colour is the chroma, in grey levels, that brightness does not predict.
	// It is near zero for a grey picture in any tint.
	colour float32
}

func measure(crop *pixels) look {
	planes := vec.NewMatrix(3, cells)
	defer clear(planes.Data)
	grey, blueness, redness := planes.Row(0), planes.Row(1), planes.Row(2)
	red, green, blue := crop.plane(0), crop.plane(1), crop.plane(2)
	for y := range cellsDown * cellSide {
		for x := range cellsAcross * cellSide {
			const share = 1.0 / (cellSide * cellSide)
			i, cell := (innerTop+y)*cropSide+innerLeft+x, y/cellSide*cellsAcross+x/cellSide
			// JFIF's weights.
			luma := 0.299*red[i] + 0.587*green[i] + 0.114*blue[i]
			grey[cell] += share * luma
			blueness[cell] += share * (blue[i] - luma) / 1.772
			redness[cell] += share * (red[i] - luma) / 1.402
		}
	}
	l := look{brightness: mean(grey)}
	for i, level := range grey {
		if level > 250 {
			l.white += 1.0 / cells
		}
		grey[i] -= l.brightness
	}
	l.sharpness = sharpness(grey)
	removeTint(grey, blueness, redness)
	l.colour = root((vec.Dot(blueness, blueness) + vec.Dot(redness, redness)) / cells)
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

// removeTint subtracts from each chroma the cubic in grey that fits it best.
func removeTint(grey []float32, chromas ...[]float32) {
	basis := vec.NewMatrix(4, cells)
	defer clear(basis.Data)
	for power := range basis.Rows {
		term := basis.Row(power)
		for i := range term {
			if term[i] = 1; power > 0 {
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
