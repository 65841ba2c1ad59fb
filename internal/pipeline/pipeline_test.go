package pipeline

import (
	"context"
	"image"
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"keyprint/internal/api"
	"keyprint/internal/record"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/sensors"
)

// A showing is a frame of one vector.
type showing struct {
	image.Image
	vector []float32
}

// plain is a model with a threshold far above where the decoder gives up.
type plain struct{}

func (plain) Card() models.Card {
	return models.Card{Version: "plain", MessageBits: 22, MinSamples: 1, Samples: 1, Tail: models.Tail{Score: 0.7, Scale: 0.1}}
}

func (plain) Extract(frame image.Image) (*models.Sample, error) {
	s := &models.Sample{Candidates: vec.NewMatrix(1, 256), Liveness: models.Live}
	copy(s.Candidates.Data, frame.(showing).vector)
	return s, nil
}

func (plain) Template(samples []*models.Sample) ([]float32, error) {
	return append([]float32{}, samples[0].Candidates.Data...), nil
}

// near returns a unit vector at about that cosine to the one that seed gives.
func near(seed uint64, cosine float64) showing {
	own, noise := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	v := make([]float32, 256)
	for i := range v {
		v[i] = float32(cosine*own.NormFloat64() + math.Sqrt(1-cosine*cosine)*noise.NormFloat64())
	}
	vec.Normalize(v)
	return showing{vector: v}
}

// still is a sensor that shows one frame.
type still struct{ frame image.Image }

func (s *still) Info() sensors.Info                           { return sensors.Info{} }
func (s *still) Probe(context.Context) error                  { return nil }
func (s *still) Open(context.Context) (sensors.Stream, error) { return s, nil }
func (s *still) Close() error                                 { return nil }

func (s *still) Next(context.Context) (frame sensors.Frame, err error) {
	if frame.Image, s.frame = s.frame, nil; frame.Image == nil {
		err = io.EOF
	}
	return frame, err
}

func enrolled(t *testing.T, n int) (*Library, []*record.Open) {
	library := new(Library)
	library.shelves.Store(Face, &shelf{loaded: plain{}})
	trait, err := library.Trait(Face, DefaultScheme, sensors.Info{})
	testenv.Must(t, err)
	var records []*record.Open
	for seed := range uint64(n) {
		rec, _, err := trait.bind(near(seed, 1).vector, nil, 1, rand.NewChaCha8([32]byte{byte(seed)}))
		testenv.Must(t, err)
		t.Cleanup(rec.Wipe)
		records = append(records, rec)
	}
	return library, records
}

func try(t *testing.T, library *Library, records []*record.Open, frame image.Image) (bool, error) {
	match, err := (&Attempt{
		Library:  library,
		Plans:    []Plan{{Sensor: &still{frame}, Ways: []Way{{Face}}}},
		Unseal:   func(context.Context) ([]*record.Open, error) { return records, nil },
		Charge:   func() error { return nil },
		Progress: func(api.Progress) {},
	}).Run(t.Context())
	return match != nil, err
}

func TestEnrolmentsShareTheFalseAcceptRate(t *testing.T) {
	library, records := enrolled(t, 8)
	for _, c := range []struct {
		enrolments int
		cosine     float64
		want       bool
	}{{1, 0.6, false}, {1, 0.8, true}, {8, 0.8, false}, {8, 0.99, true}} {
		matched, err := try(t, library, records[:c.enrolments], near(0, c.cosine))
		testenv.Must(t, err)
		if matched != c.want {
			t.Errorf("%+v: matched is %v", c, matched)
		}
	}
}

func TestAMatchNeedsTheRecordsOwnKeyAndModel(t *testing.T) {
	library, records := enrolled(t, 2)
	records[0].PublicKey = records[1].PublicKey
	matched, err := try(t, library, records[:1], near(0, 1))
	testenv.Must(t, err)
	testenv.Equal(t, "matched under another key", matched, false)

	records[1].Model = "plain-2"
	_, err = try(t, library, records[1:], near(1, 1))
	testenv.Says(t, err, `made with the model "plain-2"`)
}

func TestExtendingMovesTheTemplateTowardsTheNewSamples(t *testing.T) {
	library, records := enrolled(t, 1)
	trait, err := library.Trait(Face, DefaultScheme, sensors.Info{})
	testenv.Must(t, err)
	sample := func(cosine float64) Samples {
		s, _ := plain{}.Extract(near(0, cosine))
		return Samples{s}
	}
	_, err = trait.Extend(records[0], sample(0.5), 1)
	testenv.Says(t, err, "do not match")
	extended, err := trait.Extend(records[0], sample(0.8), 1)
	testenv.Must(t, err)
	testenv.Equal(t, "before, the further probe matches", trait.Recognises(records[0], sample(0.6), 1), false)
	testenv.Equal(t, "after, it matches", trait.Recognises(extended, sample(0.6), 1), true)
	testenv.Equal(t, "and so does the first", trait.Recognises(extended, sample(1), 1), true)
}

func TestAHandMustBeAboutAsNearAsTheFace(t *testing.T) {
	square := func(name string, side int) sighting {
		return sighting{name: name, sample: &models.Sample{Box: image.Rect(0, 0, side, side)}}
	}
	for hand, want := range map[int]error{99: errDistantHand, 100: nil, 400: nil} {
		seen := observation{square(Face, 200), square(RaisedHand, hand)}
		testenv.Equal(t, "the hint", seen.lacks(Way{Face, RaisedHand}), want)
	}
}
