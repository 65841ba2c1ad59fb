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
	if meta.Trait == Face {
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
	acts := map[string]string{Face: "look at the camera", RaisedHand: "raise an open hand", Finger: touchPrompt(p.Sensor.Info())}
	var ways []string
	for _, way := range p.Ways {
		var all []string
		for _, need := range way {
			act, ok := acts[need]
			if !ok {
				act = "show your " + need
			}
			all = append(all, act)
		}
		ways = append(ways, strings.Join(all, " and "))
	}
	return strings.Join(ways, ", or ")
}
