package deephash

import (
	"bytes"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/onnx"
	"keyprint/protect/sketch"
	"keyprint/sensors"
)

// A portrait is a frame that names its own face, so that these tests need no photographs.
type portrait struct {
	image.Image
	person, capture uint64
	liveness        models.Liveness
}

// portraits stands in for the face model. One person's vectors have a cosine of about 0.7.
type portraits struct{}

func (portraits) Card() models.Card { return models.Card{Version: "portraits"} }

func (portraits) Extract(frame image.Image) (*models.Sample, error) {
	p, v := frame.(portrait), vec.NewMatrix(1, faceWidth)
	person, capture := rand.New(rand.NewPCG(p.person, 0)), rand.New(rand.NewPCG(p.person, 1+p.capture))
	for i := range v.Data {
		v.Data[i] = float32(person.NormFloat64() + 0.65*capture.NormFloat64())
	}
	vec.Normalize(v.Data)
	return &models.Sample{Candidates: v, Liveness: p.liveness}, nil
}

func (portraits) Template(samples []*models.Sample) ([]float32, error) {
	sum := make([]float32, faceWidth)
	for _, s := range samples {
		vec.AddScaled(sum, 1, s.Candidates.Data)
	}
	vec.Normalize(sum)
	return sum, nil
}

func open(t *testing.T, joint *Fusion) models.Model {
	eyes, err := OpenEyes(onnx.Source{Runtime: filepath.Join(testenv.Root(), "bin", "libonnxruntime.so")})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, eyes.Close()) })
	return New(portraits{}, eyes, joint)
}

func views(person, capture uint64, eye image.Image) sensors.Views {
	return sensors.Views{{Image: portrait{person: person, capture: capture, liveness: models.Spoof}}, {Image: eye}}
}

func see(t *testing.T, m models.Model, person, eye, capture uint64) *models.Sample {
	sample, err := m.Extract(views(person, capture, synth.Eye(eye, capture)))
	testenv.Must(t, err)
	return sample
}

func TestOnlyTheSamePersonGetsTheMessageBack(t *testing.T) {
	for _, joint := range []*Fusion{Concatenated, Bilinear} {
		m := open(t, joint)
		card := m.Card()
		template, err := m.Template([]*models.Sample{see(t, m, 1, 1, 0), see(t, m, 1, 1, 1), see(t, m, 1, 1, 2)})
		testenv.Must(t, err)
		helper, message, err := sketch.Scheme{}.Bind(template, card.MessageBits, rand.NewChaCha8([32]byte{}))
		testenv.Must(t, err)
		lock, err := sketch.Scheme{}.Parse(helper)
		testenv.Must(t, err)
		for _, c := range []struct {
			who         string
			person, eye uint64
			opens       bool
		}{{"the owner", 1, 1, true}, {"another's eye", 1, 2, false}, {"another's face", 2, 1, false}, {"a stranger", 2, 2, false}} {
			sample := see(t, m, c.person, c.eye, 3)
			got := lock.Release(sample.Candidates, card.Tail.Threshold(1), func(b []byte) bool { return bytes.Equal(b, message) })
			testenv.Equal(t, card.Version+" opens to "+c.who, got != nil, c.opens)
			testenv.Equal(t, "the face's spoof verdict", sample.Liveness, models.Spoof)
		}
	}
}

func TestBadInputGetsAHint(t *testing.T) {
	m := open(t, Concatenated)
	colour := image.NewRGBA(image.Rect(0, 0, 320, 240))
	for i := range colour.Pix {
		colour.Pix[i] = []byte{200, 90, 40, 255}[i%4]
	}
	for code, frame := range map[string]sensors.Views{
		"no-view": views(1, 0, nil),
		"no-eye":  views(1, 0, image.NewGray(colour.Rect)),
		"colour":  views(1, 0, colour),
	} {
		_, err := m.Extract(frame)
		if hint, ok := errors.AsType[*models.Hint](err); !ok || hint.Code != code {
			t.Errorf("got %v, want the hint %s", err, code)
		}
	}
	_, err := m.Template([]*models.Sample{see(t, m, 1, 1, 0), see(t, m, 1, 2, 1)})
	if hint, ok := errors.AsType[*models.Hint](err); !ok || hint.Code != "inconsistent" {
		t.Errorf("two people's eyes gave %v", err)
	}
	if _, err := m.Template([]*models.Sample{{}}); err == nil {
		t.Error("another model's sample made a template")
	}
}

// What the losses ask for: each bit is set for about half of all people.
func TestHashesAreBalanced(t *testing.T) {
	const people = 400
	rng := rand.New(rand.NewPCG(1, 0))
	for _, joint := range []*Fusion{Concatenated, Bilinear} {
		var set [hashed]float64
		for range people {
			both := vec.NewMatrix(2, irisWidth)
			for i := range both.Data {
				both.Data[i] = float32(rng.NormFloat64() / math.Sqrt(irisWidth))
			}
			hash, err := joint.hash(both.Row(0)[:faceWidth], vec.Matrix{Rows: 1, Cols: irisWidth, Data: both.Row(1)})
			testenv.Must(t, err)
			for i, x := range hash.Data {
				if x > 0 {
					set[i] += 1.0 / people
				}
			}
		}
		for i, share := range set {
			if math.Abs(share-0.5) > 0.15 {
				t.Errorf("%s: bit %d is set for %.0f%% of people", joint.version, i, 100*share)
			}
		}
	}
}
