package daemon

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"keyprint/daemon/config"
	"keyprint/internal/record"
	"keyprint/sensors"
	"keyprint/sensors/v4l2"
)

// Cameras lists the machine's cameras in the roles that the configuration
// gives them. Those set aside come first, so that they get their trait.
func Cameras(c config.Config) ([]sensors.Sensor, error) {
	options := v4l2.Options{AllowVirtual: c.Sensors.AllowVirtual, SetAside: map[string]sensors.Kind{}}
	for kind, ids := range map[sensors.Kind][]string{sensors.Palm: c.Sensors.Palm, sensors.Vein: c.Sensors.Vein, sensors.Iris: c.Sensors.Iris} {
		for _, id := range ids {
			options.SetAside[strings.TrimSpace(id)] = kind
		}
	}
	all, err := v4l2.List(options)
	var aside, rest []sensors.Sensor
	for _, s := range all {
		if s.Info().Kind == sensors.Camera {
			rest = append(rest, s)
		} else {
			aside = append(aside, s)
		}
	}
	return append(aside, rest...), err
}

// sensors lists what an attempt may use: the cameras that are plugged in, and
// the readers of the user's enrolments, which show whether they are there when they open.
func (r *request) sensors() ([]sensors.Sensor, error) {
	all, err := r.Sensors(r.config)
	entries, _ := r.list() // whoever needs the records reports this
	return append(r.shared(all), r.pinnedReaders(entries.Usable())...), err
}

func (r *request) pinnedReaders(enrolled []record.Meta) []sensors.Sensor {
	var ids []string
	for _, m := range enrolled {
		for _, member := range pinnedSensor(m).Members() {
			ids = append(ids, member.ID)
		}
	}
	return r.shared(r.Readers.Pinned(ids, r.config.Sensors.AllowVirtual))
}

// readers lists every fingerprint reader. The error may come with some, and may be fprint.ErrNoLibrary.
func (r *request) readers(ctx context.Context) ([]sensors.Sensor, error) {
	all, err := r.plugged(ctx, true)
	return slices.DeleteFunc(all, func(s sensors.Sensor) bool { return s.Info().Kind != sensors.Finger }), err
}

// plugged lists what is there now. The error may come with some sensors.
func (r *request) plugged(ctx context.Context, withReaders bool) ([]sensors.Sensor, error) {
	all, err := r.Sensors(r.config)
	if withReaders {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		readers, readersErr := r.Readers.List(ctx, r.config.Sensors.AllowVirtual)
		all, err = slices.Concat(all, readers), cmp.Or(err, readersErr)
	}
	return r.shared(all), err
}

// shared makes each sensor serve one request at a time.
func (r *request) shared(all []sensors.Sensor) []sensors.Sensor {
	wrapped := make([]sensors.Sensor, len(all))
	for i, s := range all {
		wrapped[i] = watched{exclusive{s, &r.sensorUse, r.party()}}
	}
	return wrapped
}
