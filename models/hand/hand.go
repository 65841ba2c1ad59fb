// Package hand finds an open hand in a camera's frame, as a gesture or as the
// source of a palm image. It does not say whose hand it is, nor tell a hand from
// a picture of one. docs/hand.md is its card.
package hand

import (
	"errors"
	"image"
	"sync"

	"keyprint/models"
	"keyprint/models/manifest"
	"keyprint/models/onnx"
)

var (
	errNoHand   = &models.Hint{Code: "no-hand", Text: "no hand is in view: raise an open hand"}
	errNotOpen  = &models.Hint{Code: "hand-not-open", Text: "the hand is not open: straighten your fingers"}
	errNotFlat  = &models.Hint{Code: "hand-not-flat", Text: "the hand is turned away: face your palm to the camera"}
	errBack     = &models.Hint{Code: "hand-reversed", Text: "this is the back of the hand: face your palm to the camera"}
	errCutOff   = &models.Hint{Code: "hand-cut-off", Text: "part of the hand is out of view: move it towards the middle"}
	errTooSmall = &models.Hint{Code: "hand-too-small", Text: "the hand is too far away: move it closer"}
	errBlurred  = &models.Hint{Code: "blurred", Text: "the palm is blurred: hold still, in more light"}
)

// A Finder holds the two networks. Its methods, but for Close, may run concurrently.
type Finder struct{ detector, landmarker *onnx.Net }

// Open loads the networks, both at once.
func Open(source onnx.Source) (*Finder, error) {
	var f Finder
	var other error
	var wg sync.WaitGroup
	wg.Go(func() { f.detector, other = source.Open(manifest.PalmDetector, "input_1", "Identity", "Identity_1") })
	landmarker, err := source.Open(manifest.HandLandmarks, "input_1", "Identity", "Identity_1", "Identity_2", "Identity_3")
	wg.Wait()
	f.landmarker = landmarker
	if other != nil {
		err = other // with no models or no runtime both fail, and one message says it
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &f, nil
}

// Close frees the networks, which the models from Palm share.
func (f *Finder) Close() error { return errors.Join(f.detector.Close(), f.landmarker.Close()) }

// Raised returns the box of an open hand, left or right, that is flat to the
// camera at any rotation. The error is a *models.Hint if the frame shows none.
func (f *Finder) Raised(frame image.Image) (image.Rectangle, error) {
	h, err := f.find(frame)
	if err != nil {
		return image.Rectangle{}, err
	}
	return h.box().Intersect(frame.Bounds()), nil
}

// maxReadings bounds the landmark network's runs on one frame, and so its time.
const maxReadings = 5

// find returns the first open hand among the detector's hits, or else the
// fault of the likeliest hand.
func (f *Finder) find(frame image.Image) (*skeleton, error) {
	if frame.Bounds().Empty() {
		return nil, errNoHand
	}
	hits, err := f.detect(frame)
	if err != nil {
		return nil, err
	}
	fault := errNoHand
	for left := maxReadings; left >= 2 && len(hits) > 0; hits = hits[1:] {
		h, err := f.read(frame, hits[0])
		if left--; err == nil && h.presence >= minGlimpse {
			// The detector's framing is rough, so only a second reading is judged.
			h, err = f.read(frame, h.view())
			left--
		}
		if err != nil {
			return nil, err
		}
		hint := h.fault(frame.Bounds())
		if hint == nil {
			return h, nil
		}
		if fault == errNoHand {
			fault = hint
		}
	}
	return nil, fault
}
