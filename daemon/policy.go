package daemon

import (
	"slices"
	"time"

	"keyprint/daemon/config"
	"keyprint/daemon/lockout"
	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/sensors"
)

// ways returns what suffices for an action, given the traits enrolled on a sensor.
func ways(c config.Config, action config.Action, sensor sensors.Info, enrolled []string) []pipeline.Way {
	p := c.Policy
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
	}
	// Whatever passes this passes those too, so it is worth trying only for the palm's own sake.
	if face && palm && !sensor.Infrared && p.FaceAndPalm.For(action) == config.Yes && (ways == nil || c.Need.For(action) > 1) {
		ways = slices.Insert(ways, 0, pipeline.Way{pipeline.Face, pipeline.Palm})
	}
	if palm && palmRow.For(action) == config.Yes {
		ways = append(ways, pipeline.Way{pipeline.Palm})
	}
	return ways
}

// rules applies the policy to a user's enrolments, and returns those that have a part in it.
func rules(c config.Config, action config.Action, enrolled []record.Meta) (disk.Rules, []record.Meta) {
	r := disk.Rules{Need: c.Need.For(action), AllowVirtual: c.Sensors.AllowVirtual}
	var used []record.Meta
	for _, m := range enrolled {
		sensor := pinnedSensor(m)
		var traits []string
		for _, other := range enrolled {
			if pipeline.Pinned(other, sensor) {
				traits = append(traits, other.Trait)
			}
		}
		route := disk.Route{SensorKind: m.SensorKind, SensorID: m.SensorID, Ways: ways(c, action, sensor, traits)}
		if !slices.Contains(slices.Concat(route.Ways...), m.Trait) {
			continue
		}
		if !slices.ContainsFunc(used, func(other record.Meta) bool { return pipeline.Pinned(other, sensor) }) {
			r.Routes = append(r.Routes, route)
		}
		used = append(used, m)
	}
	return r, used
}

func pinnedSensor(m record.Meta) sensors.Info {
	return sensors.Info{Kind: sensors.Kind(m.SensorKind), ID: m.SensorID, Infrared: m.Infrared}
}

// allowed is rules for the user's records. It refuses if they could never be enough.
func (r *request) allowed(action config.Action) (disk.Rules, []record.Meta, error) {
	entries, err := r.store.List(r.owner)
	if err != nil {
		return disk.Rules{}, nil, err
	}
	enrolled := entries.Usable()
	all, used := rules(r.config, action, enrolled)
	switch factors := len(pipeline.Factors(used)); {
	case len(enrolled) == 0:
		err = r.nothingUsable(entries)
	case factors == 0:
		err = api.NotEnrolled.Errorf("the policy does not let a %s on %s open this", enrolled[0].Trait, enrolled[0].SensorID)
	case factors < all.Need:
		err = api.NotEnrolled.Errorf("the policy needs %d different enrolments for this, and %s has %d that count", all.Need, r.owner.Name, factors)
	}
	return all, used, err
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
