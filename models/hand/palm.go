package hand

import (
	"image"
	"math"
	"math/cmplx"

	"keyprint/models"
	"keyprint/models/hand/internal/focus"
)

const (
	// cropSide is that of Tongji's images, in pixels.
	cropSide = 128
	// minPalm is the least side of the palm's square, in the frame's pixels.
	// Shrunk to it, nine in ten Tongji and IITD palms are still sharp; at 32, none is.
	minPalm = 48
	// maxNudge is how far, in sides, the square may move to stay in the frame:
	// under half of the shift that the palm model searches.
	maxNudge = 0.08
)

// tail covers Tongji and IITD palms that are as small, blurred and noisy as is
// accepted, when strangers are more alike: their worst fits are 0.421 and 0.026.
// The rest is a margin for other cameras.
var tail = models.Tail{Score: 0.44, Scale: 0.03}

// Palm returns the palm model for frames that show a whole hand. It cuts out
// the palm for cropped, and works until the Finder is closed.
func (f *Finder) Palm(cropped models.Model) models.Model { return palmModel{f, cropped} }

type palmModel struct {
	finder  *Finder
	cropped models.Model
}

func (m palmModel) Card() models.Card {
	card := m.cropped.Card()
	card.Version += "+hand-1"
	card.Tail = models.Tail{Score: max(card.Tail.Score, tail.Score), Scale: max(card.Tail.Scale, tail.Scale)}
	card.Poses = []string{
		"show your open palm to the camera",
		"spread your fingers",
		"move your hand a little closer",
		"bring your fingers together",
		"lean your hand a little to one side",
	}
	return card
}

func (m palmModel) Template(samples []*models.Sample) ([]float32, error) {
	return m.cropped.Template(samples)
}

func (m palmModel) Extract(frame image.Image) (*models.Sample, error) {
	h, err := m.finder.find(frame)
	if err != nil {
		return nil, err
	}
	palm, whole := h.palm().nudged(frame.Bounds(), maxNudge)
	if !whole {
		return nil, errCutOff
	}
	if palm.side() < minPalm {
		return nil, errTooSmall
	}
	crop := palm.grey(frame)
	defer clear(crop.Pix)
	sample, err := m.cropped.Extract(crop)
	if err != nil {
		return nil, err
	}
	// This comes second, so that a dark or glaring palm gets the hint for that.
	if !focus.Sharp(crop, palm.side()) {
		sample.Wipe()
		return nil, errBlurred
	}
	sample.Box = h.box().Intersect(frame.Bounds())
	return sample, nil
}

// palm returns the square that Tongji's images show: fingers at the top, and
// neither hand mirrored. The numbers bring the mean creases of the two together,
// and keep clear of the thumb's fold, which looks alike in everyone.
func (h *skeleton) palm() square {
	// The span and the axis each give a size and a turn. Their errors partly cancel.
	bySpan, byAxis := scaled(h.span(), h.side()), h.axis()*cmplx.Rect(0.7, math.Pi/2+0.18*h.side())
	s := square{h.knuckles(), scaled(bySpan+byAxis, 0.47)}
	s.centre = s.at(0.03*h.side(), 0.45)
	return s
}

func (s square) grey(frame image.Image) *image.Gray {
	c := canvases.Get().(*canvas)
	defer c.release()
	s.cut(c[:], cropSide, frame)
	crop := image.NewGray(image.Rect(0, 0, cropSide, cropSide))
	n := len(crop.Pix)
	for i := range crop.Pix {
		crop.Pix[i] = uint8(0.299*c[i] + 0.587*c[n+i] + 0.114*c[2*n+i] + 0.5)
	}
	return crop
}
