// Package pipeline joins sensors, models and schemes into enrolment and
// verification. The daemon and the evaluation both run it, so what is measured
// is what ships. It knows nothing of users' rights, the bus or the TPM.
package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyprint/models"
	"keyprint/models/face"
	"keyprint/models/finger"
	"keyprint/models/palm"
	"keyprint/protect"
	"keyprint/protect/softbch"
	"keyprint/sensors"
)

const (
	// DefaultScheme names the scheme that enrolments use unless told otherwise.
	DefaultScheme = "soft-bch"
	// MinutiaeScheme is a finger's fallback. It is gated, and has no protect.Scheme.
	MinutiaeScheme = "minutiae"
)

type schemes map[string]protect.Scheme

var defaultOnly = schemes{DefaultScheme: softbch.Scheme{}}

// The traits, and the one gesture, that a Way can name.
const (
	Face   = "face"
	Palm   = "palm"
	Finger = "finger"
	// RaisedHand is anyone's open hand beside a Face. It is an act, not an identity.
	RaisedHand = "raised hand"
)

type registration struct {
	// sensors are the kinds that can show the trait.
	sensors []sensors.Kind
	// spoofChecked traits count only if the model calls them live.
	spoofChecked bool
	model        func(l *Library, cropped bool) (models.Extractor, error)
	schemes      schemes
}

var traits = map[string]registration{
	Face:   {[]sensors.Kind{sensors.Camera}, true, faceModel, defaultOnly},
	Palm:   {[]sensors.Kind{sensors.Palm, sensors.Camera}, false, palmModel, defaultOnly},
	Finger: {[]sensors.Kind{sensors.Finger}, false, fingerModel, schemes{DefaultScheme: softbch.Scheme{Blocks: true}, MinutiaeScheme: nil}},
}

func faceModel(l *Library, _ bool) (models.Extractor, error) { return load(l, Face, face.Open) }

func fingerModel(*Library, bool) (models.Extractor, error) { return finger.Model{}, nil }

func palmModel(l *Library, cropped bool) (models.Extractor, error) {
	if cropped {
		return palm.New(), nil
	}
	finder, err := l.hands()
	if err != nil {
		return nil, err
	}
	return finder.Palm(palm.New()), nil
}

// A Trait is a model together with the scheme that protects its vectors.
type Trait struct {
	Name       string
	Model      models.Extractor
	SchemeName string
	Scheme     protect.Scheme

	// mustBeLive is false for infrared, which the policy treats as weaker evidence.
	mustBeLive bool
}

// TraitNames lists the traits that this build has a model for.
func TraitNames() []string { return slices.Sorted(maps.Keys(traits)) }

// SensorKinds returns the kinds of sensor that can show a trait.
func SensorKinds(trait string) ([]sensors.Kind, error) {
	r, ok := traits[trait]
	if !ok {
		return nil, fmt.Errorf("there is no model for the trait %q: choose from %s", trait, strings.Join(TraitNames(), ", "))
	}
	return r.sensors, nil
}

// Trait returns a trait under a scheme, for the frames of that sensor.
func (l *Library) Trait(name, scheme string, sensor sensors.Info) (*Trait, error) {
	if _, err := SensorKinds(name); err != nil {
		return nil, err
	}
	t, err := (&Trait{Name: name, mustBeLive: traits[name].spoofChecked && !sensor.Infrared}).under(scheme)
	if err != nil {
		return nil, err
	}
	if t.Model, err = traits[name].model(l, sensor.Cropped); err != nil {
		return nil, err
	}
	return t, nil
}

// under returns the trait with another of its schemes.
func (t Trait) under(scheme string) (*Trait, error) {
	all := traits[t.Name].schemes
	s, ok := all[scheme]
	if !ok {
		return nil, fmt.Errorf("there is no scheme %q: choose from %s", scheme, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	t.SchemeName, t.Scheme = scheme, s
	return &t, nil
}

var (
	errNoColour = &models.Hint{Code: "no-colour", Text: "the picture has too little colour to tell a face from a photo: add light"}
	errSpoof    = &models.Hint{Code: "not-live", Text: "this looks like a picture of a face: face the camera in even light"}
)

// Extract finds the trait in a frame. The error is a *models.Hint if another frame might do.
func (t *Trait) Extract(frame sensors.Frame) (*models.Sample, error) {
	if scaled, ok := t.Model.(models.Scaled); ok {
		return scaled.ExtractAt(frame.Image, frame.DPI)
	}
	return t.Model.Extract(frame.Image)
}

// extract refuses a frame on which a spoof check is due and could not run.
func (t *Trait) extract(frame sensors.Frame) (*models.Sample, error) {
	sample, err := t.Extract(frame)
	if err == nil && t.mustBeLive && sample.Liveness == models.Unchecked {
		sample.Wipe()
		return nil, errNoColour
	}
	return sample, err
}
