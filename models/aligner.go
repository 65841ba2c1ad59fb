package models

import (
	"errors"

	"keyprint/internal/vec"
)

// An Aligner serves samples that move and stretch too freely to list their
// alignments in advance. Its enrolments keep a coarse aid that proposes some,
// and its templates are blocks that can each be placed by themselves.
type Aligner interface {
	Extractor
	// Join makes a whitened unit vector, and its aid, of the samples of one
	// enrolment. The error is a *Hint if they do not show the same thing, and
	// ErrTooLittle if a key bound to them would too seldom come back.
	Join(samples []*Sample) (template []float32, aid []byte, err error)
	// ParseAid reads an aid from the start of data, and returns what follows it.
	ParseAid(data []byte) (aid Aid, rest []byte, err error)
}

// ErrTooLittle means that the samples need a Matcher.
var ErrTooLittle = errors.New("the samples show too little to bind a key to")

// Support sets a log-likelihood ratio for each reading of a block.
type Support = func(block int, readings vec.Matrix, ratios []float32)

// An Aid aligns samples with one enrolment. Its methods, apart from Wipe, may run concurrently.
type Aid interface {
	// Candidates returns unit vectors for the alignments that support favours, and
	// whether any is worth a long search.
	Candidates(sample *Sample, support Support) (candidates vec.Matrix, promising bool)
	// Weigh makes a candidate easier to decode, by trusting the blocks that support
	// favours. That flatters strangers too, so the result must not be scored.
	Weigh(candidate []float32, support Support)
	// Dimensions is the template's length.
	Dimensions() int
	// Worth turns a cosine with the template into a score on the card's Tail.
	Worth() float32
	Wipe()
}

// A Matcher compares samples with a reference that it keeps whole, and gives
// only a score. Its enrolments are gated.
type Matcher interface {
	Extractor
	// Reference returns what to keep of the samples of one enrolment. The error
	// is a *Hint if they do not show the same thing.
	Reference(samples []*Sample) ([]byte, error)
	ParseReference(data []byte) (Reference, error)
}

// A Reference is a Matcher's enrolment. Score may run concurrently.
type Reference interface {
	// Score is on the card's Tail.
	Score(sample *Sample) float32
	Wipe()
}
