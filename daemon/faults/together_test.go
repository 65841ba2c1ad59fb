package faults_test

import (
	"context"
	"testing"

	"keyprint/daemon"
	"keyprint/daemon/config"
	"keyprint/internal/api"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

// A held sensor shows the same palm whenever it starts, as a live one does.
type held struct {
	*rig.Sensor
	palm *uint64
}

func (h held) Open(ctx context.Context) (sensors.Stream, error) {
	h.Feed(rig.Probe(*h.palm))
	return h.Sensor.Open(ctx)
}

func TestARestoredRecordOfTwoTraitsDoesNotKeepTheirSensors(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	both := &record.Open{Secret: secret.Random(record.KeySize),
		User: user, UID: userUID, Trait: "palm+finger", Name: "1", Scheme: "soft-bch", SensorKind: "palm+finger", SensorID: "test:palm+test:finger"}
	defer both.Wipe()
	testenv.Must(t, storeOf(r).Put(t.Context(), both))
	path := recordPath(r.Dir, userUID, both.ID())
	backup := testenv.Read(t, path)
	testenv.Must(t, remove(t, r, user, "finger+palm"))
	overwrite(t, path, backup)

	var palm uint64
	rebuild(r, func(o *daemon.Options) {
		o.Sensors = func(config.Config) ([]sensors.Sensor, error) {
			return []sensors.Sensor{held{r.Palm, &palm}, r.Finger}, nil
		}
	})
	for _, palm = range []uint64{1, 2} {
		verdict, err := r.Verify(t.Context(), rig.Root(), api.Request{User: user, Timeout: api.MaxTimeout})
		testenv.Must(t, err)
		testenv.Equal(t, "matched", verdict.Matched, palm == 1)
	}
	testenv.Equal(t, "failures", failures(r.Dir, userUID), 1)
}
