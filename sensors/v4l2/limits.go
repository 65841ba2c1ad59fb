package v4l2

import "time"

// These are judgements: none was measured on a real camera.
const (
	// The size that holds a palm beside a face, and the rate beyond which
	// frames only get darker.
	wantedWidth, wantedHeight, wantedRate = 1280, 720, 30
	// A mode is decent from this many frames a second and pixels on its short side.
	decentRate, decentSide = 15, 360

	// bufferCount leaves the driver room while a frame is being judged.
	bufferCount = 4

	// A frame is black if under one in blackShare of its pixels pass blackLevel.
	blackLevel, blackShare = 20, 100
	// An infrared frame is unlit if it has under litShare of the brightness of
	// the brightest of the litMemory frames before it.
	litShare, litMemory = 0.75, 3

	// sleepNoticed is well above the jitter between two readings of the clocks.
	sleepNoticed = 500 * time.Millisecond
)

// patience bounds every wait, so that the password follows.
type patience struct {
	// start covers waking the camera, and then again its first frame.
	start time.Duration
	// frame is the longest gap between later frames.
	frame time.Duration
	// useless is the longest run of black or damaged frames. It outlasts
	// the start of auto-exposure.
	useless time.Duration
}

var defaultPatience = patience{start: 2500 * time.Millisecond, frame: time.Second, useless: 1500 * time.Millisecond}
