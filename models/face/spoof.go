package face

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/models"
)

const (
	// MiniFASNet sees the face's box enlarged spoofZoom times, in a square of spoofSide.
	spoofSide, spoofZoom = 80, 2.7
	// minLive asks that "live" be likelier than both kinds of spoof together.
	minLive = 0.5
	// rivalWidth is the width, relative to the subject's, from which another face
	// is not behind the subject: heads differ by less than this.
	rivalWidth = 0.8
	// headZoom takes a face's box out to its ears and hair.
	headZoom = 1.3
)

// liveness judges a face by its surroundings too, as the network was trained
// to. So that no other face there can vouch for it, it must pass again with
// them painted out, and one that is as near the camera and touches it fails it.
func (m *model) liveness(frame image.Image, face detection, others []detection) (models.Liveness, error) {
	view := surroundings(face.box, boxOf(frame.Bounds()))
	var intruders []box
	for _, other := range others {
		head := other.box.scaled(headZoom)
		if other.box.width >= rivalWidth*face.box.width && head.overlap(face.box.scaled(headZoom)) > 0 {
			return models.Spoof, nil
		}
		if head.overlap(view) > 0 {
			intruders = append(intruders, head)
		}
	}
	to := picture.Affine{
		XX: view.width / spoofSide, X0: view.centre.X - view.width/2,
		YY: view.height / spoofSide, Y0: view.centre.Y - view.height/2,
	}
	crop := takePixels(spoofSide, spoofSide, frame, to)
	defer crop.release()
	crop.swapRedAndBlue()
	chance, err := m.chanceOfLife(crop)
	if err == nil && chance >= minLive && len(intruders) > 0 {
		paintOut(crop, to, intruders, face.box)
		chance, err = m.chanceOfLife(crop)
	}
	if err == nil && chance >= minLive {
		return models.Live, nil
	}
	return models.Spoof, err
}

// surroundings enlarges a face's box, and then shrinks and moves it into the
// frame, as Minivision's own code does.
func surroundings(face, frame box) box {
	view := face.scaled(min(spoofZoom, frame.width/face.width, frame.height/face.height))
	within := func(at, centre, slack float32) float32 { return min(max(at, centre-slack), centre+slack) }
	view.centre.X = within(view.centre.X, frame.centre.X, (frame.width-view.width)/2)
	view.centre.Y = within(view.centre.Y, frame.centre.Y, (frame.height-view.height)/2)
	return view
}

// paintOut fills the boxes with the crop's mean colour, but spares keep.
func paintOut(crop *pixels, to picture.Affine, boxes []box, keep box) {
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

// chanceOfLife is the softmax of the network's middle class.
func (m *model) chanceOfLife(crop *pixels) (float64, error) {
	outputs, err := crop.through(m.spoofCheck)
	if err != nil {
		return 0, err
	}
	defer wipe(outputs)
	logits := outputs[0]
	return 1 / (1 + math.Exp(float64(logits[0]-logits[1])) + math.Exp(float64(logits[2]-logits[1]))), nil
}
