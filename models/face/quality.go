package face

import (
	"image"

	"keyprint/models"
)

const (
	// minWidth is in the frame's pixels. At arm's length a face fills 120 or more of 640.
	minWidth = 48
	// minBrightness is a grey level, for the face or else the whole frame.
	minBrightness = 16
	maxWhite      = 0.6
	// minSharpness is little over half the least in LFW and NUAA.
	minSharpness = 0.1
	// maxTurn is how far the nose may lie to one side of the eyes and mouth, in
	// pixels of the aligned crop, where the eyes are 35 apart. LFW reaches 20.
	maxTurn = 30
)

var (
	errNoFace     = &models.Hint{Code: "no-face", Text: "no face is in view: look at the camera"}
	errBlack      = &models.Hint{Code: "too-dark", Text: "the picture is black: open the camera's shutter, or turn on a light"}
	errTooDark    = &models.Hint{Code: "too-dark", Text: "your face is too dark: turn on a light"}
	errTooBright  = &models.Hint{Code: "too-bright", Text: "your face is too bright: move out of direct light"}
	errTooSmall   = &models.Hint{Code: "too-small", Text: "your face is too small: move closer"}
	errCutOff     = &models.Hint{Code: "cut-off", Text: "part of your face is out of view: move back, or to the middle"}
	errTurnedAway = &models.Hint{Code: "turned-away", Text: "your face is turned away: look at the camera"}
	errBlurred    = &models.Hint{Code: "blurred", Text: "the picture is blurred: hold still, or clean the lens"}
)

// whyNoFace judges a copy of the frame that has that size and is then padded with black.
func whyNoFace(small *pixels, size image.Point) *models.Hint {
	if mean(small.data)*float32(small.width*small.height) < minBrightness*float32(size.X*size.Y) {
		return errBlack
	}
	return errNoFace
}

// check refuses only what is hopeless: a poor face that might match is worth a try.
func check(face detection, l look, frame image.Rectangle) *models.Hint {
	for _, p := range face.landmarks {
		if p.X < float32(frame.Min.X) || p.X > float32(frame.Max.X) || p.Y < float32(frame.Min.Y) || p.Y > float32(frame.Max.Y) {
			return errCutOff
		}
	}
	switch {
	case face.box.width < minWidth:
		return errTooSmall
	case l.brightness < minBrightness:
		return errTooDark
	case l.white > maxWhite:
		return errTooBright
	case face.turn() > maxTurn:
		return errTurnedAway
	case l.sharpness < minSharpness:
		return errBlurred
	}
	return nil
}

// turn returns the nose's distance from the middle of the eyes and mouth,
// across the aligned crop.
func (l *landmarks) turn() float32 {
	x := l[2].X - (l[0].X+l[1].X+l[3].X+l[4].X)/4
	y := l[2].Y - (l[0].Y+l[1].Y+l[3].Y+l[4].Y)/4
	to := l.alignment()
	across := (x*to.XX + y*to.YX) / (to.XX*to.XX + to.YX*to.YX)
	return max(across, -across)
}
