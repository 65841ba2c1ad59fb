package face

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/models"
)

const (
	spoofSide = 80
	// MiniFASNet was trained on a square of wideZoom times the face's size.
	wideZoom = 2.7
	// minLive asks that "live" be likelier than both kinds of spoof together.
	minLive = 0.5
	// rivalWidth is the width, relative to the subject's, from which another face
	// is not behind the subject: heads differ by less than this.
	rivalWidth = 0.8
	// headZoom takes a face's box out to its ears and hair.
	headZoom = 1.3
	// minFaceColour and minSceneColour are the least that the network can judge.
	// A tinted grey scene measures up to 1.3, and NUAA's from 3.9; its faces from 2.3.
	minFaceColour, minSceneColour = 1.0, 2.0
)

// A live body around a photo can carry the wide view, so the head and then the
// face are judged alone. The last is far from what the network was trained on,
// and only a near certain "spoof" counts there.
var tightViews = []struct {
	zoom    float32
	minLive float64
}{{1.8, minLive}, {1.3, 0.01}}

// liveness judges a face in the wide view and the tight ones. So that no other
// face can vouch for it, it must pass again with those painted out, and it fails
// if it touches one that is as near the camera.
func (m *model) liveness(frame image.Image, face box, others []detection) (models.Liveness, error) {
	view := surroundings(face, wideZoom, frame.Bounds())
	wide := spoofCrop(frame, view)
	defer wide.release()
	if measure(wide, wholeScene).colour < minSceneColour {
		return models.Unchecked, nil
	}
	var intruders []box
	for _, other := range others {
		head := other.box.scaled(headZoom)
		if other.box.width >= rivalWidth*face.width && head.overlap(face.scaled(headZoom)) > 0 {
			return models.Spoof, nil
		}
		if head.overlap(boxOf(view)) > 0 {
			intruders = append(intruders, head)
		}
	}
	wide.swapRedAndBlue()
	if live, err := m.passes(wide, minLive); !live {
		return models.Spoof, err
	}
	if len(intruders) > 0 {
		paintOut(wide, view, intruders, face)
		if live, err := m.passes(wide, minLive); !live {
			return models.Spoof, err
		}
	}
	for _, v := range tightViews {
		tight := spoofCrop(frame, surroundings(face, v.zoom, frame.Bounds()))
		tight.swapRedAndBlue()
		live, err := m.passes(tight, v.minLive)
		tight.release()
		if !live {
			return models.Spoof, err
		}
	}
	return models.Live, nil
}

func spoofCrop(frame image.Image, view image.Rectangle) *pixels {
	return samplePixels(spoofSide, spoofSide, frame, view, image.Pt(spoofSide, spoofSide))
}

// surroundings returns a square around a face, shrunk and moved into the frame
// as Minivision's own code does.
func surroundings(face box, zoom float32, frame image.Rectangle) image.Rectangle {
	side := min(int(zoom*root(face.area())), frame.Dx(), frame.Dy())
	x := min(max(int(face.centre.X)-side/2, frame.Min.X), frame.Max.X-side)
	y := min(max(int(face.centre.Y)-side/2, frame.Min.Y), frame.Max.Y-side)
	return image.Rect(x, y, x+side, y+side)
}

// paintOut fills the boxes with the mean colour of a crop of view, but spares keep.
func paintOut(crop *pixels, view image.Rectangle, boxes []box, keep box) {
	to := stretch(view, image.Pt(crop.width, crop.height))
	fill := [3]float32{mean(crop.plane(0)), mean(crop.plane(1)), mean(crop.plane(2))}
	for i := range crop.width * crop.height {
		pixel := box{to.At(picture.Point{X: float32(i%crop.width) + 0.5, Y: float32(i/crop.width) + 0.5}), to.XX, to.YY}
		for _, b := range boxes {
			if b.overlap(pixel) > 0 && keep.overlap(pixel) == 0 {
				crop.plane(0)[i], crop.plane(1)[i], crop.plane(2)[i] = fill[0], fill[1], fill[2]
			}
		}
	}
}

// passes reports whether the softmax of the network's middle class, "live", reaches least.
func (m *model) passes(crop *pixels, least float64) (bool, error) {
	outputs, err := crop.through(m.spoofCheck)
	if err != nil {
		return false, err
	}
	defer wipe(outputs)
	logits := outputs[0]
	return 1/(1+math.Exp(float64(logits[0]-logits[1]))+math.Exp(float64(logits[2]-logits[1]))) >= least, nil
}
