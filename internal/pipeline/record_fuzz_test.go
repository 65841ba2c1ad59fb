package pipeline

import (
	"image"
	"math/rand/v2"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/sensors"
)

// FuzzRecord seals whatever it is given, so that the checksum and the
// encryption pass, and follows the record from its stored form to a decision.
func FuzzRecord(f *testing.F) {
	library, sensor, master := new(Library), sensors.Info{Cropped: true}, make(record.MasterKey, record.KeySize)
	probes := map[string]*models.Sample{} // by model
	for name, draw := range map[string]func(identity, capture uint64) *image.Gray{Palm: synth.Palm, Finger: synth.Finger, Vein: synth.Vein, Iris: synth.Eye} {
		trait, err := library.Trait(name, DefaultScheme, sensor)
		testenv.Must(f, err)
		samples := make([]*models.Sample, trait.Model.Card().MinSamples)
		for i := range samples {
			samples[i], err = trait.Extract(sensors.Frame{Image: draw(1, uint64(i))})
			testenv.Must(f, err)
		}
		probes[trait.Model.Card().Version] = samples[0]
		for _, scheme := range []string{DefaultScheme, MinutiaeScheme} {
			if trait, err = library.Trait(name, scheme, sensor); err == nil {
				rec, _, err := trait.Bind(samples, rand.NewChaCha8([32]byte{}))
				testenv.Must(f, err)
				meta, err := cbor.Marshal(rec.Meta)
				testenv.Must(f, err)
				f.Add(meta, rec.Helper.Expose())
			}
		}
	}
	f.Fuzz(func(t *testing.T, meta, helper []byte) {
		written := &record.Open{Secret: secret.New(record.KeySize), Helper: secret.New(len(helper))}
		defer written.Wipe()
		copy(written.Helper.Expose(), helper)
		if cbor.Unmarshal(meta, &written.Meta) != nil {
			return
		}
		sealed, err := written.Seal(master)
		if err != nil {
			return
		}
		sealed, err = record.Parse(sealed.Bytes())
		testenv.Must(t, err)
		rec, err := sealed.Unseal(master)
		testenv.Must(t, err)
		defer rec.Wipe()
		testenv.Equal(t, "helper data", string(rec.Helper.Expose()), string(helper))
		m, err := library.Matcher(rec, sensor, 1)
		if err != nil {
			return
		}
		defer m.Wipe()
		// The record's secret is not the one behind any public key that the fuzzer has seen.
		if probe := probes[rec.Model]; probe != nil && m.glance().Match(probe) != nil {
			t.Fatal("a record matched without its secret")
		}
	})
}
