// Package pipeline joins sensors, models and schemes into enrolment and
// verification. The daemon and the evaluation both run it, so what is measured
// is what ships. It knows nothing of users' rights, the bus or the TPM.
package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"keyprint/models"
	"keyprint/models/fusion"
	"keyprint/protect"
	"keyprint/sensors"
)

// The traits, and the one gesture, that a Way can name.
const (
	Face   = "face"
	Palm   = "palm"
	Finger = "finger"
	Vein   = "vein"
	Iris   = "iris"
	// RaisedHand is anyone's open hand beside a Face. It is an act, not an identity.
	RaisedHand = "raised hand"
)

// traitOrder is the order of traits in a name such as "face+iris".
var traitOrder = []string{Face, Palm, Finger, Vein, Iris}

// shownBy holds the kinds of sensor that can show each trait.
var shownBy = map[string][]sensors.Kind{
	Face:   {sensors.Camera},
	Palm:   {sensors.Palm, sensors.Camera},
	Finger: {sensors.Finger},
	Vein:   {sensors.Vein},
	Iris:   {sensors.Iris},
}

// A Trait is a model together with the scheme that protects its vectors.
type Trait struct {
	Name       string
	Model      models.Extractor
	SchemeName string
	Scheme     protect.Scheme
	// MessageBits, if set, replaces the model's own, for those who measure.
	MessageBits int

	// mustBeLive is false for infrared, which the policy treats as weaker evidence.
	mustBeLive bool
}

// TraitNames lists the traits that this build has a model for.
func TraitNames() []string { return slices.Sorted(slices.Values(traitOrder)) }

// Parts splits the name of traits that are enrolled together. A single trait is its own part.
func Parts(trait string) []string { return sensors.Split(trait) }

// Canonical returns the name of a trait, or of several joined by "+", as records have it.
func Canonical(trait string) (string, error) {
	parts := Parts(strings.ToLower(trait))
	for _, part := range parts {
		if _, err := SensorKinds(part); err != nil {
			return "", err
		}
	}
	slices.SortFunc(parts, func(a, b string) int { return slices.Index(traitOrder, a) - slices.Index(traitOrder, b) })
	if len(slices.Compact(slices.Clone(parts))) < len(parts) {
		return "", fmt.Errorf("%.64q names a trait twice", trait)
	}
	return sensors.Join(parts), nil
}

// SensorKinds returns the kinds of sensor that can show a single trait.
func SensorKinds(trait string) ([]sensors.Kind, error) {
	kinds, ok := shownBy[trait]
	if !ok {
		return nil, fmt.Errorf("there is no model for the trait %.64q: choose from %s", trait, strings.Join(TraitNames(), ", "))
	}
	return kinds, nil
}

// Trait returns a trait under a scheme, for the frames of that sensor.
func (l *Library) Trait(name, scheme string, sensor sensors.Info) (*Trait, error) {
	name, err := Canonical(name)
	if err != nil {
		return nil, err
	}
	s, err := find(name, scheme)
	if err != nil {
		return nil, err
	}
	model, err := s.model(l, sensor)
	if err != nil {
		return nil, err
	}
	return &Trait{Name: name, Model: model, SchemeName: scheme, Scheme: s.protection, mustBeLive: Parts(name)[0] == Face && !sensor.Infrared}, nil
}

var (
	errNoColour = &models.Hint{Code: "no-colour", Text: "the picture has too little colour to tell a face from a photo: add light"}
	errSpoof    = &models.Hint{Code: "not-live", Text: "this looks like a picture of a face: face the camera in even light"}
)

// Extract finds the trait in a frame. The error is a *models.Hint if another frame might do.
func (t *Trait) Extract(frame sensors.Frame) (*models.Sample, error) {
	return models.Extract(t.Model, frame.Image, frame.DPI)
}

// extract refuses a frame on which a spoof check is due and could not run.
func (t *Trait) extract(frame sensors.Frame) (*models.Sample, error) {
	sample, err := t.Extract(frame)
	if err == nil && t.mustBeLive && sample.Liveness == models.Unchecked && !faceless(sample) {
		sample.Wipe()
		return nil, errNoColour
	}
	return sample, err
}

// faceless reports whether a sample of a face and other traits shows only the others.
func faceless(sample *models.Sample) bool {
	parts, fused := sample.Detail.(fusion.Parts)
	return fused && parts[0] == nil
}
