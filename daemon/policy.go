package daemon

import (
	"slices"
	"time"

	"keyprint/daemon/config"
	"keyprint/daemon/lockout"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/sensors"
)

// ways returns what suffices for an action, given the traits enrolled on a sensor.
func ways(p config.Policy, action config.Action, sensor sensors.Info, enrolled []string) []pipeline.Way {
	faceRow, palmRow := p.Face, p.WebcamPalm
	if sensor.Infrared {
		faceRow = p.InfraredFace
	}
	if sensor.Kind == sensors.Palm {
		palmRow = p.Palm
	}
	face, palm := slices.Contains(enrolled, pipeline.Face), slices.Contains(enrolled, pipeline.Palm)

	var ways []pipeline.Way
	switch {
	case face && faceRow.For(action) == config.Yes:
		ways = append(ways, pipeline.Way{pipeline.Face})
	case face && faceRow.For(action) == config.Hand:
		ways = append(ways, pipeline.Way{pipeline.Face, pipeline.RaisedHand})
	case face && palm && !sensor.Infrared && p.FaceAndPalm.For(action) == config.Yes:
		// Whatever passes this passes either of those, so it is tried only without them.
		ways = append(ways, pipeline.Way{pipeline.Face, pipeline.Palm})
	}
	if palm && palmRow.For(action) == config.Yes {
		ways = append(ways, pipeline.Way{pipeline.Palm})
	}
	return ways
}

// lingerer returns pipeline.Attempt's Lingering. A lock screen that starts the
// camera by itself would reopen at once for whoever locked it. Their face does
// not count for as long as one attempt after another keeps seeing it.
func (r *request) lingerer(req api.Request) func(stillThere bool) {
	if req.HostAge == 0 || !r.config.Locks(req.Service) {
		return nil
	}
	seen, lingered := r.lingering.Load(r.owner.UID)
	if req.HostAge > justLocked && (!lingered || lockout.Now().Uptime-seen.(time.Duration) > justLocked) {
		return nil
	}
	return func(stillThere bool) {
		if stillThere {
			r.lingering.Store(r.owner.UID, lockout.Now().Uptime)
		} else {
			r.lingering.Delete(r.owner.UID)
		}
	}
}
