package face

import (
	"cmp"
	"math"
	"slices"

	"keyprint/internal/picture"
)

// detectorOutputs holds YuNet's four heads for each of its strides.
var detectorOutputs = []string{
	"cls_8", "obj_8", "bbox_8", "kps_8", "cls_16", "obj_16", "bbox_16", "kps_16", "cls_32", "obj_32", "bbox_32", "kps_32",
}

const (
	// detectorStep divides both sides of the detector's input.
	detectorStep = 32
	// minScore is the least confidence that counts as a face at all.
	minScore = 0.5
	// sameFace is the agreement from which two boxes are one face's.
	sameFace = 0.4
)

// A detection is a face in the frame's coordinates.
type detection struct {
	score float32
	box   box
	landmarks
}

// detect returns the faces in a blue-green-red crop that was taken with the map to.
func (m *model) detect(crop *pixels, to picture.Affine) ([]detection, error) {
	outputs, err := crop.through(m.detector)
	if err != nil {
		return nil, err
	}
	defer wipe(outputs)
	var votes []detection
	for level, stride := range []int{8, 16, 32} {
		class, object, boxes, points := outputs[4*level], outputs[4*level+1], outputs[4*level+2], outputs[4*level+3]
		columns, step := crop.width/stride, float32(stride)
		for i := range class {
			squared := class[i] * object[i]
			if squared < minScore*minScore {
				continue
			}
			point := func(offset []float32) picture.Point {
				return to.At(picture.Point{X: (float32(i%columns) + offset[0]) * step, Y: (float32(i/columns) + offset[1]) * step})
			}
			length := func(log float32) float32 { return float32(math.Exp(float64(log))) * step * to.Scale() }
			d := detection{score: float32(math.Sqrt(float64(squared))), box: box{point(boxes[4*i:]), length(boxes[4*i+2]), length(boxes[4*i+3])}}
			for j := range d.landmarks {
				d.landmarks[j] = point(points[10*i+2*j:])
			}
			votes = append(votes, d)
		}
	}
	return merge(votes), nil
}

// merge averages the votes for each face, which is steadier than taking the best.
func merge(votes []detection) []detection {
	slices.SortStableFunc(votes, func(a, b detection) int { return cmp.Compare(b.score, a.score) })
	var faces []detection
	for len(votes) > 0 {
		best := votes[0]
		face, total := best, weight(best)
		votes = slices.DeleteFunc(votes[1:], func(d detection) bool {
			if d.box.agreement(best.box) < sameFace {
				return false
			}
			total += weight(d)
			face.moveTowards(d, weight(d)/total)
			return true
		})
		faces = append(faces, face)
	}
	return faces
}

func weight(d detection) float32 { return d.score * d.score * d.score * d.score }

// moveTowards moves the box and the landmarks that share of the way to another's.
func (d *detection) moveTowards(other detection, share float32) {
	move := func(p *picture.Point, q picture.Point) { p.X, p.Y = p.X+share*(q.X-p.X), p.Y+share*(q.Y-p.Y) }
	move(&d.box.centre, other.box.centre)
	d.box.width += share * (other.box.width - d.box.width)
	d.box.height += share * (other.box.height - d.box.height)
	for i := range d.landmarks {
		move(&d.landmarks[i], other.landmarks[i])
	}
}
