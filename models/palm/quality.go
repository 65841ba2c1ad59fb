package palm

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/crease"
)

var (
	errTooSmall   = &models.Hint{Code: "too-small", Text: "the palm is too small: move closer"}
	errWrongShape = &models.Hint{Code: "wrong-shape", Text: "the image is far from square: crop it to the middle of the palm"}
	errTooDark    = &models.Hint{Code: "too-dark", Text: "the image is too dark: add light"}
	errTooBright  = &models.Hint{Code: "too-bright", Text: "the image is too bright: move away from the light"}
	errBlank      = &models.Hint{Code: "blank", Text: "nothing is in view: show your palm to the sensor"}
	errBlurred    = &models.Hint{Code: "blurred", Text: "the image is blurred: hold still, a little further away"}
	errNotPalm    = &models.Hint{Code: "not-a-palm", Text: "this does not look like a palm: fill the view with your open palm"}
)

const (
	minSide   = 48  // pixels; below this the finest filters see nothing
	maxAspect = 1.3 // below 4:3, so that an uncropped camera frame is refused
)

// The limits leave a wide margin around what 6,987 Tongji and IITD images span,
// which is given beside each, because other sensors differ.
const (
	minLevel     = 20   // 63 and up
	maxLevel     = 245  // up to 223
	maxGlare     = 0.4  // up to 0.03
	minCoarse    = 0.35 // 1.09 and up
	minSharpness = 0.5  // fine over coarse: 0.69 and up
	maxSharpness = 2.3  // up to 1.77; fingerprints give about 3.5, and noise 5
	maxContrast  = 0.16 // coarse over level: up to 0.10
	maxOneWay    = 0.93 // up to 0.79; stripes give 1
)

func checkShape(bounds image.Rectangle) *models.Hint {
	short, long := min(bounds.Dx(), bounds.Dy()), max(bounds.Dx(), bounds.Dy())
	switch {
	case short < minSide:
		return errTooSmall
	case float64(long) > maxAspect*float64(short):
		return errWrongShape
	}
	return nil
}

// A quality is what the checks know of a frame, at crease.Side pixels.
type quality struct {
	level float64 // the mean grey level
	glare float64 // the share of pixels that are white
	// fine and coarse are the root mean square grey levels of two bands: detail
	// that a blur of one pixel removes, and what a further blur of two removes.
	fine, coarse float64
	// oneWay runs from 0, where edges face every way, to 1, where all are parallel.
	oneWay float64
}

func (q quality) hint() *models.Hint {
	switch {
	case q.level < minLevel:
		return errTooDark
	case q.level > maxLevel || q.glare > maxGlare:
		return errTooBright
	case q.coarse < minCoarse:
		return errBlank
	case q.fine > maxSharpness*q.coarse || q.coarse > maxContrast*q.level || q.oneWay > maxOneWay:
		return errNotPalm
	case q.fine < minSharpness*q.coarse:
		return errBlurred
	}
	return nil
}

// A gauge is the working memory for measuring quality.
type gauge struct {
	soft, softer [crease.Side * crease.Side]float32
	filter       picture.Filter
}

func (g *gauge) wipe() {
	g.filter.Wipe()
	*g = gauge{filter: g.filter}
}

func (g *gauge) measure(grey vec.Matrix) quality {
	const side = crease.Side
	soft := vec.Matrix{Rows: side, Cols: side, Data: g.soft[:]}
	softer := vec.Matrix{Rows: side, Cols: side, Data: g.softer[:]}
	g.filter.Blur(soft, grey, picture.Gaussian(1))
	g.filter.Blur(softer, soft, picture.Gaussian(2))

	// Near the border, the blurs would turn a slope of light into detail.
	const border = 6
	const pixels = (side - 2*border) * (side - 2*border)
	detail := func(i int) float64 { return float64(grey.Data[i] - softer.Data[i]) }
	var q quality
	var xx, yy, xy float64
	for y := border; y < side-border; y++ {
		for i := y*side + border; i < (y+1)*side-border; i++ {
			q.level += float64(grey.Data[i]) / pixels
			if grey.Data[i] > 252 {
				q.glare += 1.0 / pixels
			}
			fine, coarse := float64(grey.Data[i]-soft.Data[i]), float64(soft.Data[i]-softer.Data[i])
			q.fine += fine * fine
			q.coarse += coarse * coarse
			dx, dy := detail(i+1)-detail(i-1), detail(i+side)-detail(i-side)
			xx, yy, xy = xx+dx*dx, yy+dy*dy, xy+dx*dy
		}
	}
	q.fine, q.coarse = math.Sqrt(q.fine/pixels), math.Sqrt(q.coarse/pixels)
	q.oneWay = math.Hypot(xx-yy, 2*xy) / (xx + yy + 1e-9)
	return q
}
