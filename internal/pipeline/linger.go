package pipeline

import (
	"errors"
	"time"

	"keyprint/models"
	"keyprint/sensors"
)

// absence is how long a live camera must show no face before that counts as
// leaving. Less could be a glance away, or the exposure settling.
const absence = time.Second

var errLingering = &models.Hint{Code: "just-locked", Text: "the screen was just locked: step out of view and back, or type your password"}

// A doorway keeps a face from counting until it has left the view once.
type doorway struct {
	// report is nil once nobody lingers.
	report func(stillThere bool)
	gone   *pause
}

// screen strikes a lingering face out of an observation.
func (d *doorway) screen(frame sensors.Frame, seen observation) {
	face, watched := seen[Face]
	if d.report == nil || !watched {
		return
	}
	if hint, ok := errors.AsType[*models.Hint](face.err); !ok || hint.Code != "no-face" {
		d.gone = nil
		d.report(true)
		if face.err == nil {
			seen[Face] = sighting{face.sample, errLingering}
		}
		return
	}
	if d.gone == nil {
		d.gone = new(pause)
		d.gone.start(frame, absence)
	}
	if !d.gone.holds(frame) {
		d.report(false)
		d.report = nil
	}
}
