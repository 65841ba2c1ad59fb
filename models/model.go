// Package models says what a trait's model does: it turns frames into feature
// vectors. Each trait has a package below this one. A model keeps nothing of a
// frame once a call returns, and never touches a sensor, a record or a key.
package models

import (
	"image"

	"keyprint/internal/vec"
)

// FAR is the highest false accept rate allowed for one frame, over all the
// alignments and enrolments that are tried on it.
const FAR = 1e-5

// An Extractor finds one trait in frames. It is a Model, an Aligner, a
// Matcher or a fusion of them. Its methods may run concurrently. One that holds networks is also an io.Closer.
type Extractor interface {
	Card() Card

	// Extract finds the trait in a frame. The error is a *Hint if the frame is
	// unusable and another might do.
	Extract(frame image.Image) (*Sample, error)
}

// A Scaled extractor can use a frame's resolution, which is zero if unknown.
type Scaled interface {
	ExtractAt(frame image.Image, dpi float64) (*Sample, error)
}

// Extract gives the resolution to an extractor that can use it.
func Extract(e Extractor, frame image.Image, dpi float64) (*Sample, error) {
	if scaled, ok := e.(Scaled); ok {
		return scaled.ExtractAt(frame, dpi)
	}
	return e.Extract(frame)
}

// A Model gives a sample the same candidates whatever it is tried on.
type Model interface {
	Extractor

	// Template aligns and averages the samples of one enrolment into a whitened
	// unit vector. The error is a *Hint if they do not show the same thing.
	Template(samples []*Sample) ([]float32, error)
}

// A Card holds a model's fixed facts.
type Card struct {
	// Version names the feature space, such as "palm-1". Records carry it, so
	// any change that moves the vectors needs a new one.
	Version string
	// MessageBits is the least length of the message that an enrolment hides.
	MessageBits int
	// MinSamples and Samples are how many good frames an enrolment needs, and wants.
	MinSamples, Samples int
	// Poses holds, for each sample of an enrolment, what to ask of the user. It may be empty.
	Poses []string
	// Tail is fitted to impostors' scores.
	Tail Tail
}

// A Tail describes how impostors' best cosines thin out: beyond Score, which
// they reach with probability FAR, the probability falls by at least a factor
// of e for each further Scale.
type Tail struct{ Score, Scale float64 }

// A Sample is what a model saw in one frame.
type Sample struct {
	// Candidates holds a whitened unit vector for each plausible alignment.
	Candidates vec.Matrix
	// Box is where the trait is in the frame, if it does not fill it.
	Box image.Rectangle
	// Liveness is the spoof check's verdict on the very pixels that gave Candidates.
	Liveness Liveness
	// Detail stands in for Candidates in the samples of an Aligner or a Matcher.
	Detail interface{ Wipe() }
	// Lacks says why the sample does not show one of several traits, or is nil.
	Lacks *Hint
	// Wanted, if it exceeds Card.Samples, is how many samples as small as this an enrolment wants.
	Wanted int
}

// Liveness is a spoof check's verdict.
type Liveness int

// The verdicts.
const (
	Unchecked Liveness = iota // the model has no check, or none for this kind of frame
	Live
	Spoof
)

// Wipe erases the sample.
func (s *Sample) Wipe() {
	clear(s.Candidates.Data)
	if s.Detail != nil {
		s.Detail.Wipe()
	}
}
