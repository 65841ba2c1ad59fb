package daemon

import (
	"slices"

	"keyprint/daemon/config"
	"keyprint/internal/pipeline"
	"keyprint/sensors"
)

// ways returns what suffices for an action, given the traits enrolled on a sensor.
func ways(p config.Policy, action config.Action, sensor sensors.Info, enrolled []string) []pipeline.Way {
	if sensor.Kind == sensors.Palm && slices.Contains(enrolled, "palm") && p.Palm.For(action) == config.Yes {
		return []pipeline.Way{{"palm"}}
	}
	return nil
}
