package disk

import (
	"testing"

	"github.com/fxamacker/cbor/v2"

	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/tpm"
)

// named is a sensor that is only looked up.
type named struct {
	sensors.Sensor
	info sensors.Info
}

func (n named) Info() sensors.Info { return n.info }

// FuzzToken tries its bytes as a token, and as the contents that a token's encryption hides.
func FuzzToken(f *testing.F) {
	const passphrase = "the passphrase"
	key := make(record.MasterKey, record.KeySize)
	sealing := Sealing{Rules: Rules{Need: 1, Routes: []Route{
		{SensorKind: "palm", SensorID: "a", Ways: []pipeline.Way{{"palm"}}},
		{SensorKind: "camera+iris", SensorID: "b+c", Ways: []pipeline.Way{{"face+iris"}, {"face", "hand"}}},
	}}}
	var matches pipeline.Matches
	for _, trait := range []string{"palm", "face", "iris"} {
		rec := &record.Open{Trait: trait, SensorID: "a", Secret: secret.New(record.KeySize), Helper: secret.New(8)}
		own := rec.Key([]byte(trait))
		rec.PublicKey = own.Public()
		sealing.Records, matches = append(sealing.Records, rec), append(matches, pipeline.Match{Meta: rec.Meta, Key: own})
	}
	plain, err := sealing.encode(key, secret.Take([]byte(passphrase)))
	testenv.Must(f, err)
	f.Add(plain)
	f.Add(testenv.Read(f, "../../daemon/testdata/format-1/token"))
	present := []sensors.Sensor{named{info: sensors.Info{Kind: "palm", ID: "a"}}, named{info: sensors.Info{Kind: "camera", ID: "b"}}, named{info: sensors.Info{Kind: "iris", ID: "c"}}}

	f.Fuzz(func(t *testing.T, data []byte) {
		if token, err := Parse(data); err == nil {
			testenv.Equal(t, "fits a boot that never was", token.Fits(tpm.NoBoot()), false)
			_, err = Parse(token.Bytes())
			testenv.Must(t, err)
		}
		var c contents
		if cbor.Unmarshal(data, &c) != nil {
			return
		}
		c.Rules.Readers()
		if plans := c.Rules.Plans(present); len(plans) > len(present) {
			t.Fatalf("%d plans share %d sensors", len(plans), len(present))
		}
		for _, box := range c.Boxes {
			if got, err := box.Open(purpose, matches); err == nil {
				testenv.Equal(t, "what a box gives", string(got.Expose()), passphrase)
				got.Wipe()
			}
		}
	})
}
