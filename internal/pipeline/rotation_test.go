package pipeline

import (
	"bytes"
	"testing"

	"keyprint/internal/record"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/protect/softbch"
	"keyprint/sensors"
)

func TestOnlyOneTraitsRecordsShareARotation(t *testing.T) {
	palm := &Trait{Name: Palm, Model: plain{}, SchemeName: DefaultScheme, Scheme: softbch.Scheme{}}
	vein, longer := *palm, *palm
	vein.Name, longer.MessageBits = Vein, 29
	sample, err := plain{}.Extract(near(1, 0.95))
	testenv.Must(t, err)
	samples := Samples{sample}
	made := func(rec *record.Open, err error) *record.Open {
		testenv.Must(t, err)
		t.Cleanup(rec.Wipe)
		return rec
	}
	old, other := made(palm.Protect(samples)), made(vein.Protect(samples))
	seed := func(rec *record.Open) []byte { return rec.Helper.Expose()[5:21] }
	for name, c := range map[string]struct {
		rec  *record.Open
		kept bool
	}{
		"enrolled again":        {made(palm.Protect(samples, other, old)), true},
		"added to":              {made(palm.Extend(old, samples, 1)), true},
		"with a longer message": {made(longer.Protect(samples, old)), true},
		"another trait":         {made(vein.Protect(samples, old)), false},
		"after a removal":       {made(palm.Protect(samples)), false},
	} {
		testenv.Equal(t, name+": the rotation is kept", bytes.Equal(seed(c.rec), seed(old)), c.kept)
		testenv.Equal(t, name+": the message is kept", bytes.Equal(c.rec.Helper.Expose(), old.Helper.Expose()), false)
		testenv.Equal(t, name+": it opens", palm.Recognises(c.rec, samples, 1), true)
	}
}

func TestAFingersRecordHasOneLength(t *testing.T) {
	trait, err := new(Library).Trait(Finger, DefaultScheme, sensors.Info{})
	testenv.Must(t, err)
	for identity := range uint64(3) {
		sample, err := trait.Extract(sensors.Frame{Image: synth.Finger(identity+1, 1)})
		testenv.Must(t, err)
		rec, err := trait.Protect([]*models.Sample{sample})
		testenv.Must(t, err)
		testenv.Equal(t, "bytes of helper data", len(rec.Helper.Expose()), 1301)
		testenv.Equal(t, "it opens", trait.Recognises(rec, Samples{sample}, 1), true)
		rec.Wipe()
	}
}
