// Package pipeline joins sensors, models and schemes into enrolment and
// verification. The daemon and the evaluation both run it, so what is measured
// is what ships. It knows nothing of users' rights, the bus or the TPM.
package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"keyprint/models"
	"keyprint/models/palm"
	"keyprint/protect"
	"keyprint/protect/softbch"
	"keyprint/sensors"
)

// DefaultScheme names the scheme that enrolments use unless told otherwise.
const DefaultScheme = "soft-bch"

var schemes = map[string]protect.Scheme{
	DefaultScheme: softbch.Scheme{},
}

type registration struct {
	load func() (models.Model, error)
	// sensors are the kinds that can show the trait.
	sensors []sensors.Kind
}

var traits = map[string]registration{
	"palm": {func() (models.Model, error) { return palm.New(), nil }, []sensors.Kind{sensors.Palm}},
}

// A Trait is a model together with the scheme that protects its vectors.
type Trait struct {
	Name       string
	Model      models.Model
	SchemeName string
	Scheme     protect.Scheme
}

// A Library loads each model once, when it is first needed. The zero value is ready.
type Library struct {
	mu     sync.Mutex
	loaded map[string]models.Model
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

// Trait returns a trait under a scheme. A model that failed to load is tried
// again by the next call.
func (l *Library) Trait(name, scheme string) (*Trait, error) {
	if _, err := SensorKinds(name); err != nil {
		return nil, err
	}
	s, ok := schemes[scheme]
	if !ok {
		return nil, fmt.Errorf("there is no scheme %q: choose from %s", scheme, strings.Join(slices.Sorted(maps.Keys(schemes)), ", "))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loaded[name] == nil {
		model, err := traits[name].load()
		if err != nil {
			return nil, err
		}
		if l.loaded == nil {
			l.loaded = map[string]models.Model{}
		}
		l.loaded[name] = model
	}
	return &Trait{Name: name, Model: l.loaded[name], SchemeName: scheme, Scheme: s}, nil
}
