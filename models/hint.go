package models

// A Hint says why a frame was of no use and what the user can change.
// It never depends on an enrolment, so it tells nothing about a score.
type Hint struct {
	// Code is a stable word for programs, such as "too-dark".
	Code string
	// Text is a short lower-case phrase for people: the cause, then the mend.
	Text string
}

// ErrColour is for a model that needs a near-infrared camera.
var ErrColour = &Hint{Code: "colour", Text: "the picture is in colour: this trait needs a near-infrared camera"}

func (h *Hint) Error() string { return h.Text }
