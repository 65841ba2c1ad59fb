package hand

import (
	"cmp"
	"image"
	"math"
	"math/cmplx"
	"slices"
)

const (
	detectorSide = 192
	// Each anchor has a box (centre and size) and seven points, as offsets in pixels.
	anchorValues = 18
	// The first anchors lie two to a cell of the fine grid, the rest six to a cell of the coarse.
	fineGrid, coarseGrid = 24, 12
	fineAnchors          = 2 * fineGrid * fineGrid
	// minHit is a logit. It is lenient, because the landmarks decide.
	minHit = -1
	// The landmark network was trained on the palm's box, enlarged and moved
	// towards the fingers by these multiples of its side (MediaPipe's values).
	hitZoom, hitLift = 2.6, 0.5
)

// A hit is a palm as one anchor sees it, or a weighted sum of such.
type hit struct {
	weight     float64
	centre, up point
	side       float64
}

// detect returns a view of each hand that the frame may hold, the likeliest first.
func (f *Finder) detect(frame image.Image) ([]square, error) {
	b := frame.Bounds()
	whole := square{complex(float64(b.Min.X+b.Max.X)/2, float64(b.Min.Y+b.Max.Y)/2), complex(float64(max(b.Dx(), b.Dy())), 0)}
	outputs, err := whole.show(f.detector, detectorSide, frame)
	if err != nil {
		return nil, err
	}
	defer wipe(outputs)
	var hits []hit
	for i, logit := range outputs[1] {
		if v := outputs[0][i*anchorValues:]; logit >= minHit && v[2] > 0 {
			offset := func(k int) point { return scaled(point(complex(v[k], v[k+1])), 1.0/detectorSide) }
			centre := anchor(i) + offset(0)
			hits = append(hits, hit{
				weight: 1 / (1 + math.Exp(-float64(logit))),
				centre: whole.at(real(centre), imag(centre)),
				up:     offset(8) - offset(4), // from the wrist to the middle knuckle
				side:   float64(v[2]) / detectorSide * whole.side(),
			})
		}
	}
	return merge(hits), nil
}

// anchor returns where an anchor lies, in sides from the middle of the input.
func anchor(i int) point {
	cell, grid := i/2, fineGrid
	if i >= fineAnchors {
		cell, grid = (i-fineAnchors)/6, coarseGrid
	}
	return complex((float64(cell%grid)+0.5)/float64(grid)-0.5, (float64(cell/grid)+0.5)/float64(grid)-0.5)
}

// merge averages the hits on each palm.
func merge(hits []hit) []square {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(b.weight, a.weight) })
	var views []square
	for len(hits) > 0 {
		best, sum := hits[0], hits[0]
		sum.centre, sum.up, sum.side = scaled(best.centre, best.weight), scaled(best.up, best.weight), best.side*best.weight
		hits = slices.DeleteFunc(hits[1:], func(h hit) bool {
			if cmplx.Abs(h.centre-best.centre) > best.side/2 {
				return false
			}
			sum = hit{sum.weight + h.weight, sum.centre + scaled(h.centre, h.weight), sum.up + scaled(h.up, h.weight), sum.side + h.side*h.weight}
			return true
		})
		palm := upright(scaled(sum.centre, 1/sum.weight), sum.up, sum.side/sum.weight)
		views = append(views, square{palm.at(0, -hitLift), scaled(palm.across, hitZoom)})
	}
	return views
}
