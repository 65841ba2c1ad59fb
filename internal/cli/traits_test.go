package cli

import (
	"testing"

	"keyprint/sensors"
)

func TestSetupStartsWithWhatTheSensorsShow(t *testing.T) {
	for want, found := range map[string][]sensors.Kind{
		"face":   {sensors.Finger, sensors.Camera},
		"finger": {sensors.Iris, sensors.Finger},
		"palm":   {sensors.Palm},
		"vein":   {sensors.Iris, sensors.Vein},
		"iris":   {sensors.Iris},
	} {
		if got := firstTrait(found); got != want {
			t.Errorf("with %v it enrols a %s, want a %s", found, got, want)
		}
	}
}
