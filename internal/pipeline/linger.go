package pipeline

import (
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
	watched, there := false, false
	for i, s := range seen {
		if d.report == nil || Parts(s.name)[0] != Face {
			continue
		}
		hint := asHint(s.err)
		if watched = true; s.err == nil {
			hint, seen[i].err = s.sample.Lacks, errLingering
		}
		there = there || hint == nil || hint.Code != "no-face"
	}
	if !watched {
		return
	}
	if there {
		d.gone = nil
		d.report(true)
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
