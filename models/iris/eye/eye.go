// Package eye finds the iris in a near-infrared picture of one eye, and unwraps
// it into a strip with a mask. It does not describe or compare irises, nor tell
// an eye from a picture of one.
package eye

import (
	"image"
	"math"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models"
)

// The size of an unwrapped iris. Row 0 lies beside the pupil. Column 0 points
// right in the frame, column Cols/4 down, and the last adjoins the first.
const (
	Rows = 64
	Cols = 512
)

const (
	// Larger frames are shrunk to workingArea pixels, and by closeUp more for an iris that fills them.
	workingArea = 320 * 240
	closeUp     = 1.8
	minSide     = 96
	// minEvidence is the least that a pupil's score, half a limbus's and half its roundness sum to in an eye.
	// Open eyes of the MMU sets reach 1.09, and few other pictures pass 1.
	minEvidence = 1.05
	// maxEdgeWidth is the widest that a pupil's edge may be, in radii of the iris.
	maxEdgeWidth = 0.15
	// minVisible is the least share of the iris that must show.
	minVisible = 0.15
)

var (
	errSmall   = &models.Hint{Code: "too-small", Text: "the picture is too small to show an iris"}
	errNoEye   = &models.Hint{Code: "no-eye", Text: "no open eye is in view: look into the camera with your eye wide open"}
	errHidden  = &models.Hint{Code: "eye-hidden", Text: "too little of the iris shows: open your eye wider"}
	errBlurred = &models.Hint{Code: "blurred", Text: "the eye is blurred: hold still, and move a little nearer or further"}
)

// An Eye is an unwrapped iris.
type Eye struct {
	// Strip holds grey levels from 0 to 255. Mask is 1 where they show the iris, and otherwise 0.
	Strip, Mask vec.Matrix
	// Pupil and Limbus are the iris's edges, in pixels from the frame's corner.
	Pupil, Limbus Outline
	// Box is where the iris is in the frame.
	Box image.Rectangle
}

// Wipe erases the eye.
func (e *Eye) Wipe() {
	clear(e.Strip.Data)
	clear(e.Mask.Data)
	*e = Eye{}
}

// Find unwraps the iris in a frame. The error is a *models.Hint.
func Find(frame image.Image) (*Eye, error) {
	bounds := frame.Bounds()
	scale := max(1, math.Sqrt(float64(bounds.Dx())*float64(bounds.Dy())/workingArea))
	if float64(min(bounds.Dx(), bounds.Dy())) < minSide*scale {
		return nil, errSmall
	}
	if picture.Coloured(frame) {
		return nil, models.ErrColour
	}
	s, near := newScene(frame, scale), newScene(frame, scale*closeUp)
	defer s.wipe()
	defer near.wipe()
	pupil, limbus, evidence := s.locate(minLimbus)
	if p, l, v := near.locate(minCloseLimbus); v > evidence+0.05 && l.Radius > minCloseLimbus+2 {
		s, scale, pupil, limbus, evidence = near, scale*closeUp, p, l, v
	}
	if evidence+0.5 < minEvidence {
		return nil, errNoEye
	}
	cover := s.findCover(pupil, limbus)
	pupil = s.tracePupil(pupil, cover.shows)
	limbus = s.traceLimbus(pupil, limbus, cover.shows)
	roundness, edgeWidth := s.judgePupil(pupil)
	if evidence+roundness/2 < minEvidence {
		return nil, errNoEye
	}
	if edgeWidth > maxEdgeWidth*limbus.Radius {
		return nil, errBlurred
	}
	e := &Eye{Strip: vec.NewMatrix(Rows, Cols), Mask: vec.NewMatrix(Rows, Cols)}
	if cover.unwrap(e, pupil, limbus) < minVisible {
		e.Wipe()
		return nil, errHidden
	}
	e.Pupil, e.Limbus = pupil.scaled(float32(scale)), limbus.scaled(float32(scale))
	l := e.Limbus
	e.Box = image.Rect(int(l.X-l.Radius), int(l.Y-l.Radius), int(l.X+l.Radius), int(l.Y+l.Radius)).Add(bounds.Min).Intersect(bounds)
	return e, nil
}

// unwrap fills the strip and its mask, and returns the share that shows.
func (c *cover) unwrap(e *Eye, pupil, limbus Outline) float32 {
	var visible float32
	for col, d := range directions(Cols) {
		x0, y0 := pupil.at(d)
		x1, y1 := limbus.at(d)
		for row := range Rows {
			t := (float32(row) + 0.5) / Rows
			x, y := x0+t*(x1-x0), y0+t*(y1-y0)
			e.Strip.Data[row*Cols+col] = read(c.grey, x, y)
			if c.shows(x, y) {
				e.Mask.Data[row*Cols+col] = 1
				visible++
			}
		}
	}
	return visible / (Rows * Cols)
}
