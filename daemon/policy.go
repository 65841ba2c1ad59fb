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
	"keyprint/internal/store"
	"keyprint/sensors"
)

// An evidence is one row of the policy, and what a sensor must show to meet it.
type evidence struct {
	row    config.Row
	sensor sensors.Kind
	traits pipeline.Way
	// fits is false if the row is for another sort of camera.
	fits bool
}

// evidences has the rows in the order in which they are tried.
func evidences(p config.Policy, infrared bool) []evidence {
	const face, palm = pipeline.Face, pipeline.Palm
	return []evidence{
		{p.Face, sensors.Camera, pipeline.Way{face}, !infrared},
		{p.InfraredFace, sensors.Camera, pipeline.Way{face}, infrared},
		{p.FaceAndPalm, sensors.Camera, pipeline.Way{face, palm}, !infrared},
		{p.WebcamPalm, sensors.Camera, pipeline.Way{palm}, true},
		{p.Palm, sensors.Palm, pipeline.Way{palm}, true},
		{p.Finger, sensors.Finger, pipeline.Way{pipeline.Finger}, true},
		{p.Vein, sensors.Vein, pipeline.Way{pipeline.Vein}, true},
		{p.Iris, sensors.Iris, pipeline.Way{pipeline.Iris}, true},
	}
}

// ways returns what suffices for an action, given the traits enrolled on a sensor.
func ways(c config.Config, action config.Action, sensor sensors.Info, enrolled []string) (ways []pipeline.Way) {
	if members := sensor.Members(); len(members) != 1 {
		return waysTogether(c, action, members, enrolled)
	}
	missing := func(trait string) bool { return !slices.Contains(enrolled, trait) }
	for _, e := range evidences(c.Policy, sensor.Infrared) {
		switch cell := e.row.For(action); {
		case !e.fits || e.sensor != sensor.Kind || slices.ContainsFunc(e.traits, missing):
		case cell == config.Hand:
			ways = append(ways, append(e.traits, pipeline.RaisedHand))
		case cell != config.Yes:
		case len(e.traits) == 1:
			ways = append(ways, e.traits)
		// Whatever passes a pair passes its first trait too, so it is worth trying only for the second's sake.
		case ways == nil || c.Need.For(action) > 1:
			ways = slices.Insert(ways, 0, e.traits)
		}
	}
	return ways
}

// waysTogether is ways for a group of sensors. Any one of the traits may carry
// the others, so together they open only what each would by itself.
func waysTogether(c config.Config, action config.Action, members []sensors.Info, enrolled []string) (all []pipeline.Way) {
	for _, trait := range slices.Compact(slices.Sorted(slices.Values(enrolled))) {
		parts := pipeline.Parts(trait)
		allowed := len(parts) == len(members)
		for i := 0; allowed && i < len(parts); i++ {
			own := ways(c, action, members[i], parts[i:i+1])
			allowed = len(own) == 1 && len(own[0]) == 1
		}
		if allowed {
			all = append(all, pipeline.Way{trait})
		}
	}
	return all
}

// rules applies the policy to a user's enrolments, and returns those that have a part in it.
func rules(c config.Config, action config.Action, enrolled []record.Meta) (disk.Rules, []record.Meta) {
	r := disk.Rules{Need: c.Need.For(action), AllowVirtual: c.Sensors.AllowVirtual}
	if action == config.Disk {
		// Whoever unseals a gated record has its key, with no sample.
		enrolled = slices.DeleteFunc(slices.Clone(enrolled), func(m record.Meta) bool { return m.Gated })
	}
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
	entries, err := r.list()
	if err != nil {
		return disk.Rules{}, nil, err
	}
	return r.allowedAmong(entries, action)
}

func (r *request) allowedAmong(entries store.Entries, action config.Action) (_ disk.Rules, _ []record.Meta, err error) {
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
