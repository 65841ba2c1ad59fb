package hand

import (
	"image"
	"math/cmplx"

	"keyprint/models"
)

const (
	// cropSide is that of Tongji's images, in pixels.
	cropSide = 128
	// minPalm is the least side of the palm's square, in the frame's pixels.
	minPalm = 64
)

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
	palm := h.palm()
	for _, corner := range []point{palm.at(-0.5, -0.5), palm.at(0.5, -0.5), palm.at(-0.5, 0.5), palm.at(0.5, 0.5)} {
		if !inside(corner, frame.Bounds(), 0) {
			return nil, errCutOff
		}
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
	sample.Box = h.box().Intersect(frame.Bounds())
	return sample, nil
}

// palm returns the square that Tongji's images show: fingers at the top, and
// neither hand mirrored.
func (h *skeleton) palm() square {
	s := upright(h.knuckles(), scaled(h.span(), h.side())*-1i, 0.5*cmplx.Abs(h.span())+0.35*h.length())
	s.centre = s.at(0.03*h.side(), 0.43)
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
