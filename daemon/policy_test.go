package daemon

import (
	"fmt"
	"testing"

	"keyprint/daemon/config"
	"keyprint/internal/record"
	"keyprint/sensors"
)

func TestWhatEachEnrolmentOpensByDefault(t *testing.T) {
	for _, c := range []struct {
		meta record.Meta
		// login, elevate, a disk, and a disk with a PIN
		want string
	}{
		{record.Meta{Trait: "vein", SensorKind: "vein"}, "[true true true true]"},
		{record.Meta{Trait: "iris", SensorKind: "iris"}, "[true false true true]"},
		{record.Meta{Trait: "palm", SensorKind: "palm", Gated: true}, "[true true false true]"},
		{record.Meta{Trait: "palm+vein", SensorKind: "palm+vein"}, "[true true true true]"},
		{record.Meta{Trait: "face+iris", SensorKind: "camera+iris"}, "[true false false true]"},
		{record.Meta{Trait: "face+finger", SensorKind: "camera+finger"}, "[true false false true]"},
		{record.Meta{Trait: "face+iris", SensorKind: "camera+iris", Infrared: true}, "[false false false false]"},
		{record.Meta{Trait: "palm+vein", SensorKind: "camera+vein"}, "[false false false false]"},
	} {
		c.meta.SensorID = c.meta.SensorKind
		var got []bool
		for _, action := range []config.Action{config.Login, config.Elevate, config.Disk, config.DiskWithPIN} {
			_, used := rules(config.Default(), action, []record.Meta{c.meta})
			got = append(got, len(used) > 0)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%+v opens %v, want %s", c.meta, got, c.want)
		}
	}
}

type named struct {
	sensors.Sensor
	kind sensors.Kind
}

func (n named) Info() sensors.Info { return sensors.Info{Kind: n.kind, ID: string(n.kind)} }

func TestASensorServesOnePlan(t *testing.T) {
	r, _ := rules(config.Default(), config.Login, []record.Meta{
		{Trait: "face", SensorKind: "camera", SensorID: "camera"},
		{Trait: "face+iris", SensorKind: "camera+iris", SensorID: "camera+iris"},
	})
	for want, present := range map[string][]sensors.Sensor{
		"[[face+iris]]": {named{kind: sensors.Camera}, named{kind: sensors.Iris}},
		"[[face]]":      {named{kind: sensors.Camera}},
	} {
		if plans := r.Plans(present); len(plans) != 1 || fmt.Sprint(plans[0].Ways) != want {
			t.Errorf("got the plans %v, want only %s", plans, want)
		}
	}
}
