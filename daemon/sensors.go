package daemon

import (
	"context"
	"strings"

	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/sensors"
	"keyprint/sensors/v4l2"
)

// Cameras lists the machine's cameras in the roles that the configuration
// gives them. Those set aside come first, so that they get their trait.
func Cameras(c config.Config) ([]sensors.Sensor, error) {
	options := v4l2.Options{AllowVirtual: c.Sensors.AllowVirtual, SetAside: map[string]sensors.Kind{}}
	for _, id := range c.Sensors.Palm {
		options.SetAside[strings.TrimSpace(id)] = sensors.Palm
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

// sensors lists what is plugged in. Each serves one request at a time.
func (r *request) sensors() ([]sensors.Sensor, error) {
	all, err := r.Sensors(r.config)
	for i, s := range all {
		all[i] = exclusive{s, &r.sensorUse}
	}
	return all, err
}

type exclusive struct {
	sensors.Sensor
	use *claims[string]
}

func (e exclusive) claim(ctx context.Context) (func(), error) {
	release, ok := e.use.claim(ctx, e.Info().ID, sensorWait)
	if !ok {
		return nil, api.Busy.Errorf("%s is serving another request", e.Info().ID)
	}
	return release, nil
}

func (e exclusive) Open(ctx context.Context) (sensors.Stream, error) {
	release, err := e.claim(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := e.Sensor.Open(ctx)
	if err != nil {
		release()
		return nil, err
	}
	return claimed{stream, release}, nil
}

func (e exclusive) Probe(ctx context.Context) error {
	release, err := e.claim(ctx)
	if err != nil {
		return err
	}
	defer release()
	return e.Sensor.Probe(ctx)
}

type claimed struct {
	sensors.Stream
	release func()
}

func (c claimed) Close() error {
	defer c.release()
	return c.Stream.Close()
}
