// Package finger is the fingerprint model. It joins an enrolment's touches into
// a mosaic, and describes that in blocks that a later touch can be stretched
// over. For readers too small to bind a key, it is also a minutiae matcher.
// docs/finger.md describes both.
package finger

import (
	"errors"
	"image"

	"keyprint/models"
	"keyprint/models/finger/internal/register"
	"keyprint/models/finger/internal/ridge"
)

// Areas are counted in cells, of which 24 make a square millimetre.
const (
	// minContact is less than the smallest reader shows.
	minContact = 150
	// A touch must show clear ridges on this much, or on minShare of a smaller reader.
	minArea, minShare = 800, 0.25
	// smallReader is an area, 11 mm square, below which an enrolment takes smallSamples touches.
	smallReader, smallSamples = 3000, 12
	// A frame's sides, in pixels at 500 dpi. The longest is 8 cm.
	minSide, maxSide = 48, 1600

	usualDPI = 500
	// maxPeriod, in pixels, lies between real prints, which measure up to 11, and the same at 1000 dpi, from 13.5.
	maxPeriod = 13
)

// A standard is what a touch must reach not to count as smeared.
type standard struct {
	// clear is the share of the contact that shows clear ridges.
	clear float32
	depth float32
}

// The poorest real touches are about a third clear, with a depth of 0.5. A guess
// at the resolution must do better, as a smear can look like coarse ridges.
var usual, strict = standard{0.25, 0.28}, standard{0.6, 0.6}

// maxStraight is more than a whole fingertip has, unless it was dragged.
const maxStraight = 0.95

var (
	errNoFinger = &models.Hint{Code: "no-finger", Text: "the reader shows no finger: press a fingertip flat on it"}
	errPartial  = &models.Hint{Code: "partial-touch", Text: "too little of the finger touched: lay it flat on the middle of the reader"}
	errSmear    = &models.Hint{Code: "smear", Text: "the print is smeared: dry the finger, wipe the reader and hold still"}
	errInverted = &models.Hint{Code: "inverted", Text: "the picture is inverted, with light ridges on a dark ground: wipe the reader, or check its driver"}
	errSize     = &models.Hint{Code: "wrong-size", Text: "the picture is not of a finger's size: it must be from 2.5 mm to 8 cm each way"}
)

// Model is a models.Aligner, a models.Matcher and models.Scaled.
type Model struct{}

// Card implements models.Extractor.
func (Model) Card() models.Card {
	return models.Card{
		Version: "finger-1", MessageBits: 86, MinSamples: 3, Samples: 5, Tail: boundTail,
		Poses: []string{
			"touch the reader with the middle of your fingertip",
			"lift, and touch a little to the left",
			"lift, and touch a little to the right",
			"lift, and touch nearer the tip",
			"lift, and touch a little lower",
		},
	}
}

// Extract implements models.Extractor.
func (m Model) Extract(frame image.Image) (*models.Sample, error) { return m.ExtractAt(frame, 0) }

// ExtractAt implements models.Scaled. The filters reach from about 370 to 700
// dpi. A frame of unknown resolution is tried at the usual one, and if its
// ridges are too coarse or unclear, at twice and half that.
func (Model) ExtractAt(frame image.Image, dpi float64) (*models.Sample, error) {
	if dpi > 0 {
		sample, _, err := read(frame, dpi, usual)
		return sample, err
	}
	sample, period, err := read(frame, usualDPI, usual)
	if unclear := errors.Is(err, errSmear) || errors.Is(err, errSize); !unclear && (err != nil || period <= maxPeriod) {
		return sample, err
	}
	least := strict
	if err == nil {
		least = usual
	}
	for _, dpi := range []float64{2 * usualDPI, usualDPI / 2} {
		if other, _, bad := read(frame, dpi, least); bad == nil {
			if sample != nil {
				sample.Wipe()
			}
			return other, nil
		}
		least = strict
	}
	return sample, err
}

// read also returns the ridges' period.
func read(frame image.Image, dpi float64, least standard) (*models.Sample, float32, error) {
	size := frame.Bounds().Size()
	if scale := usualDPI / dpi; !(float64(min(size.X, size.Y))*scale >= minSide && float64(max(size.X, size.Y))*scale <= maxSide) {
		return nil, 0, errSize
	}
	touch := ridge.Read(frame, dpi)
	if err := judge(touch, least); err != nil {
		touch.Wipe()
		return nil, 0, err
	}
	sample := &models.Sample{Detail: register.NewProbe(touch.Map)}
	if len(touch.Cells) < smallReader {
		sample.Wanted = smallSamples
	}
	return sample, touch.Period, nil
}

func judge(touch ridge.Touch, least standard) error {
	switch area := touch.Area(); {
	case touch.Contact < min(minContact, float32(len(touch.Cells))/2):
		return errNoFinger
	case area < least.clear*touch.Contact, touch.Depth < least.depth, area > smallReader/2 && len(touch.Cells) >= smallReader && touch.Straight() > maxStraight:
		return errSmear
	case touch.Inverted:
		return errInverted
	case area < min(minArea, minShare*float32(len(touch.Cells))):
		return errPartial
	}
	return nil
}

func probeOf(sample *models.Sample) *register.Probe { return sample.Detail.(*register.Probe) }

// Shrink lets go of the working memory that is kept between touches.
func Shrink() { ridge.Shrink() }
