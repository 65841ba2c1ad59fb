package iris_test

import (
	"encoding/json"
	"image"
	"math"
	"path/filepath"
	"testing"

	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/models/iris"
	"keyprint/sensors"
)

func trait(t *testing.T) *pipeline.Trait {
	trait, err := new(pipeline.Library).Trait(pipeline.Iris, pipeline.DefaultScheme, sensors.Info{Kind: sensors.Iris})
	testenv.Must(t, err)
	return trait
}

func extract(t *testing.T, frames ...image.Image) (samples pipeline.Samples) {
	t.Helper()
	for _, frame := range frames {
		sample, err := iris.New().Extract(frame)
		testenv.Must(t, err)
		samples = append(samples, sample)
	}
	return samples
}

func read(t *testing.T, path string) image.Image {
	img, err := imagefile.Read(path)
	testenv.Must(t, err)
	return img
}

// opensToItsOwnEyeAlone enrols each eye's first three samples, and tries every eye's fourth.
func opensToItsOwnEyeAlone(t *testing.T, eyes []pipeline.Samples) {
	trait := trait(t)
	for i, own := range eyes {
		rec, err := trait.Protect(own[:3])
		testenv.Must(t, err)
		for j, other := range eyes {
			if opened := trait.Recognises(rec, other[3:4], 1); opened != (i == j) {
				t.Errorf("eye %d opens the enrolment of eye %d: %t", j, i, opened)
			}
		}
	}
}

func TestSyntheticEyes(t *testing.T) {
	var eyes []pipeline.Samples
	for id := range uint64(3) {
		eyes = append(eyes, extract(t, synth.Eye(id, 1), synth.Eye(id, 2), synth.Eye(id, 3), synth.Eye(id, 4)))
	}
	opensToItsOwnEyeAlone(t, eyes)
}

// These are of people whom the whitening did not see, and two are one person's.
func TestRealEyes(t *testing.T) {
	var eyes []pipeline.Samples
	for _, folder := range []string{"iris-mmu1/06-l", "iris-mmu1/06-r", "iris-mmu2/002-01", "iris-mmu2/010-02"} {
		var samples pipeline.Samples
		for _, name := range []string{"01.jpg", "02.jpg", "03.jpg", "04.jpg"} {
			samples = append(samples, extract(t, read(t, filepath.Join(testenv.Shared(t, "data", folder), name)))...)
		}
		eyes = append(eyes, samples)
	}
	opensToItsOwnEyeAlone(t, eyes)
}

func TestAnEyeMayTurnDilateAndDroop(t *testing.T) {
	rec, err := trait(t).Protect(extract(t, synth.Eye(5, 1), synth.Eye(5, 2), synth.Eye(5, 3)))
	testenv.Must(t, err)
	for name, change := range map[string]func(*synth.EyePose){
		"turned left":  func(p *synth.EyePose) { p.Turn = -25 * math.Pi / 180 },
		"turned right": func(p *synth.EyePose) { p.Turn = 25 * math.Pi / 180 },
		"dilated":      func(p *synth.EyePose) { p.PupilRadius = 0.6 * p.Radius },
		"half shut":    func(p *synth.EyePose) { p.Upper = 0.3 },
	} {
		pose := synth.PoseEye(5, 4)
		change(&pose)
		testenv.Equal(t, name, trait(t).Recognises(rec, extract(t, synth.EyeAt(5, 4, pose)), 1), true)
	}
}

func TestATemplateHoldsOneEye(t *testing.T) {
	model, s := iris.New(), extract(t, synth.Eye(1, 1), synth.Eye(1, 2), synth.Eye(2, 1), synth.Eye(2, 2))
	template, err := model.Template(s[:3])
	testenv.Must(t, err)
	if _, cosine := s[2].Candidates.Nearest(template); cosine >= model.Card().Tail.Threshold(1) {
		t.Errorf("the stray sample was not left out: its cosine is %.2f", cosine)
	}
	_, err = model.Template(s)
	testenv.Says(t, err, "use the same eye")
	_, err = model.Template([]*models.Sample{{}})
	testenv.Says(t, err, "not from this model")
}

// The fixture holds an enrolment of a synthetic eye, and another picture of it.
// Every release must open it: never make it again.
func TestAReleasedEnrolmentOpens(t *testing.T) {
	var stored struct{ Helper, Secret, PublicKey []byte }
	testenv.Must(t, json.Unmarshal(testenv.Read(t, "testdata/iris-1.json"), &stored))
	rec := &record.Open{
		Model: "iris-1", Scheme: pipeline.DefaultScheme, PublicKey: stored.PublicKey,
		Helper: secret.Take(stored.Helper), Secret: secret.Take(stored.Secret),
	}
	m, err := trait(t).Matcher(rec, 1)
	testenv.Must(t, err)
	testenv.Equal(t, "it opens", m.Match(extract(t, read(t, "testdata/synthetic.jpg"))[0]) != nil, true)
}

func BenchmarkExtract(b *testing.B) {
	frame := synth.Eye(1, 1)
	for b.Loop() {
		_, err := iris.New().Extract(frame)
		testenv.Must(b, err)
	}
}
