package daemon

import (
	"context"
	"fmt"
	"slices"

	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/sensors"
)

// chooseSensors returns a group for traits that are enrolled together. The request may then name any of its members.
func (r *request) chooseSensors(ctx context.Context, req api.EnrolRequest) (sensors.Sensor, error) {
	parts := pipeline.Parts(req.Trait)
	if len(parts) == 1 {
		return r.chooseSensor(ctx, req)
	}
	var group sensors.Group
	unused := slices.DeleteFunc(sensors.Split(req.Sensor), func(name string) bool { return name == "" })
	for _, part := range parts {
		sensor, err := r.chooseSensor(ctx, api.EnrolRequest{Trait: part})
		for i, name := range unused {
			if named, bad := r.chooseSensor(ctx, api.EnrolRequest{Trait: part, Sensor: name}); bad == nil {
				sensor, err, unused = named, nil, slices.Delete(unused, i, i+1)
				break
			}
		}
		if err != nil {
			return nil, err
		}
		if info := sensor.Info(); info.OnChip || len(sensors.Split(info.ID)) > 1 {
			return nil, api.Invalid.Errorf("%s cannot serve together with another sensor: enrol the %s by itself", info.ID, part)
		}
		group = append(group, sensor)
	}
	if len(unused) > 0 {
		return nil, api.Invalid.Errorf("no sensor %.64q can show part of %s: keyprint doctor lists the sensors", unused[0], req.Trait)
	}
	return group, nil
}

func (r *request) chooseSensor(ctx context.Context, req api.EnrolRequest) (sensors.Sensor, error) {
	kinds, err := pipeline.SensorKinds(req.Trait)
	if err != nil {
		return nil, api.Invalid.Errorf("%v", err)
	}
	present, err := r.plugged(ctx, slices.Contains(kinds, sensors.Finger))
	for _, s := range present {
		info := s.Info()
		if slices.Contains(kinds, info.Kind) && (req.Sensor == "" || req.Sensor == info.ID || req.Sensor == string(info.Kind)) {
			return s, nil
		}
	}
	switch {
	case err != nil:
		return nil, err
	case req.Sensor == "" && (req.Trait == pipeline.Vein || req.Trait == pipeline.Iris):
		return nil, fmt.Errorf("no camera is set aside for the %s: put a near-infrared one's ID, from keyprint doctor, in sensors.%[1]s in %s", req.Trait, r.ConfigFile)
	case req.Sensor != "":
		return nil, api.Invalid.Errorf("no sensor %.64q can show a %s: keyprint doctor lists the sensors", req.Sensor, req.Trait)
	}
	return nil, fmt.Errorf("no sensor here can show a %s: run keyprint doctor", req.Trait)
}
