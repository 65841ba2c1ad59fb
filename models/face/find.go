package face

import (
	"cmp"
	"image"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"keyprint/internal/picture"
)

const (
	// The search sees the frame shrunk to fit these sides. In 640×480, the
	// smallest usable face is then 16 pixels wide; YuNet finds them from 10.
	searchShort, searchLong = 160, 320
	// centreSpread is how far from the centre, in frame sides, a face's claim
	// to be the subject falls to 1/e.
	centreSpread = 0.2
)

// closeUp shows the whole head, with the standard crop in 84 of its pixels.
var closeUp = framing{side: 128, zoom: 4.0 / 3}

// find returns the frame's subject and any other faces, or a hint.
func (m *model) find(frame image.Image) (face detection, others []detection, err error) {
	bounds := frame.Bounds()
	if bounds.Empty() {
		return face, nil, errNoFace
	}
	view := boxOf(bounds)
	scale := max(min(view.width, view.height)/searchShort, max(view.width, view.height)/searchLong)
	size := image.Pt(max(int(view.width/scale), 1), max(int(view.height/scale), 1))
	padded := func(length int) int { return (length + detectorStep - 1) / detectorStep * detectorStep }
	small := samplePixels(padded(size.X), padded(size.Y), frame, bounds, size)
	defer small.release()
	small.swapRedAndBlue()
	faces, err := m.detect(small, stretch(bounds, size))
	if err != nil {
		return face, nil, err
	}
	if len(faces) == 0 {
		return face, nil, whyNoFace(small, size)
	}
	slices.SortStableFunc(faces, func(a, b detection) int { return cmp.Compare(b.prominence(view), a.prominence(view)) })
	return m.lookCloser(frame, faces[0], faces[1:])
}

// prominence is greater for a face that is large, central and clear.
func (d detection) prominence(view box) float64 {
	x, y := (d.box.centre.X-view.centre.X)/view.width, (d.box.centre.Y-view.centre.Y)/view.height
	return float64(d.score*d.box.width) * math.Exp(-float64(x*x+y*y)/(centreSpread*centreSpread))
}

// lookCloser detects the face again, upright and enlarged, and also mirrored.
// That corrects its landmarks, and shows faces that the search took for one.
func (m *model) lookCloser(frame image.Image, rough detection, others []detection) (detection, []detection, error) {
	to := closeUp.of(rough.alignment())
	crop := takePixels(closeUp.side, closeUp.side, frame, to)
	defer crop.release()
	crop.swapRedAndBlue()
	var views [2][]detection
	var other errgroup.Group
	other.Go(func() (err error) {
		flipped, back, corner := newPixels(crop.width, crop.height), to, to.At(picture.Point{X: float32(closeUp.side)})
		defer flipped.release()
		copy(flipped.data, crop.data)
		flipped.mirror()
		back.XX, back.YX, back.X0, back.Y0 = -to.XX, -to.YX, corner.X, corner.Y
		views[1], err = m.detect(flipped, back)
		return err
	})
	var err error
	if views[0], err = m.detect(crop, to); cmp.Or(other.Wait(), err) != nil {
		return rough, nil, cmp.Or(other.Wait(), err)
	}
	face, seen := rough, 0
	for view, faces := range views {
		slices.SortStableFunc(faces, func(a, b detection) int {
			return cmp.Compare(b.box.agreement(rough.box), a.box.agreement(rough.box))
		})
		if len(faces) > 0 && faces[0].box.agreement(rough.box) >= sameFace {
			if l := &faces[0].landmarks; view == 1 {
				l[0], l[1], l[3], l[4] = l[1], l[0], l[4], l[3]
			}
			seen++
			face.moveTowards(faces[0], 1/float32(seen))
			faces = faces[1:]
		}
		others = append(others, faces...)
	}
	if seen == 0 {
		return face, nil, errNoFace
	}
	return face, others, nil
}
