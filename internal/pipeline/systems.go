package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"keyprint/models"
	"keyprint/models/face"
	"keyprint/models/finger"
	"keyprint/models/iris"
	"keyprint/models/palm"
	"keyprint/models/vein"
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

// A system is a trait under a scheme, with the model that feeds it.
type system struct {
	trait, scheme string
	model         func(*Library, sensors.Info) (models.Extractor, error)
	protection    protect.Scheme
}

func systems() []system {
	return slices.Concat([]system{
		{Face, DefaultScheme, faceModel, softbch.Scheme{}},
		{Palm, DefaultScheme, palmModel, softbch.Scheme{}},
		{Finger, DefaultScheme, fixed(finger.Model{}), softbch.Scheme{Blocks: true}},
		{Finger, MinutiaeScheme, fixed(finger.Model{}), nil},
		{Vein, DefaultScheme, fixed(vein.Model{}), softbch.Scheme{}},
		{Iris, DefaultScheme, fixed(iris.New()), softbch.Scheme{}},
	}, palmPaperSystems, cnnSystems, deepHashSystems)
}

// fixed serves a model that needs no network, and suits every sensor.
func fixed(model models.Extractor) func(*Library, sensors.Info) (models.Extractor, error) {
	return func(*Library, sensors.Info) (models.Extractor, error) { return model, nil }
}

func faceModel(l *Library, _ sensors.Info) (models.Extractor, error) { return load(l, Face, face.Open) }

func palmModel(l *Library, sensor sensors.Info) (models.Extractor, error) {
	if sensor.Cropped {
		return palm.New(), nil
	}
	finder, err := l.hands()
	if err != nil {
		return nil, err
	}
	return finder.Palm(palm.New()), nil
}

// Schemes lists those that a trait can be enrolled under.
func Schemes(trait string) (names []string) {
	if len(Parts(trait)) > 1 {
		names = append(names, DefaultScheme)
	}
	for _, s := range systems() {
		if s.trait == trait {
			names = append(names, s.scheme)
		}
	}
	return names
}

func find(trait, scheme string) (system, error) {
	if len(Parts(trait)) > 1 && scheme == DefaultScheme {
		return fusedSystem(trait), nil
	}
	for _, s := range systems() {
		if s.trait == trait && s.scheme == scheme {
			return s, nil
		}
	}
	return system{}, fmt.Errorf("there is no scheme %.64q for the trait %s: choose from %s", scheme, trait, strings.Join(Schemes(trait), ", "))
}
