package pipeline

import (
	"slices"
	"strings"

	"keyprint/internal/record"
	"keyprint/sensors"
)

// A Way is what one frame must show, and match, to pass: a trait, and then any
// further traits or a RaisedHand.
type Way []string

// Traits returns the way without its gestures.
func (w Way) Traits() []string {
	return slices.DeleteFunc(slices.Clone(w), func(need string) bool { return need == RaisedHand })
}

// Factor names what an enrolment proves. A person has one face however many
// cameras know it, and two palms.
func Factor(meta record.Meta) string {
	if Parts(meta.Trait)[0] == Face {
		return Face
	}
	return meta.ID()
}

// Factors lists the different factors among enrolments.
func Factors(enrolments []record.Meta) (factors []string) {
	for _, meta := range enrolments {
		factors = append(factors, Factor(meta))
	}
	slices.Sort(factors)
	return slices.Compact(factors)
}

// A Plan is what one sensor may prove in an attempt.
type Plan struct {
	Sensor sensors.Sensor
	Ways   []Way
}

// Tries reports whether the plan has a use for an enrolment.
func (p Plan) Tries(meta record.Meta) bool {
	return Pinned(meta, p.Sensor.Info()) && slices.ContainsFunc(p.Ways, func(w Way) bool { return slices.Contains(w, meta.Trait) })
}

// Pinned reports whether an enrolment was made on that sensor, in that role.
func Pinned(meta record.Meta, sensor sensors.Info) bool {
	return meta.SensorID == sensor.ID && meta.SensorKind == string(sensor.Kind)
}

func (p Plan) prompt() string {
	var ways []string
	for _, way := range p.Ways {
		ways = append(ways, prompt(Parts(sensors.Join(way)), p.Sensor.Info()))
	}
	return strings.Join(ways, ", or ")
}

// prompt asks for single traits and gestures, all at once.
func prompt(needs []string, sensor sensors.Info) string {
	acts := map[string]string{
		Face: "look at the camera", Palm: "show your palm", Finger: touchPrompt(sensor),
		Vein: "hold your open hand over the vein camera", Iris: "look into the iris camera", RaisedHand: "raise an open hand",
	}
	var all []string
	for _, need := range needs {
		all = append(all, acts[need])
	}
	return strings.Join(all, " and ")
}
