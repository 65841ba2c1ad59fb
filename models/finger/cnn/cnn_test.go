package cnn_test

import (
	"encoding/json"
	"errors"
	"image"
	"slices"
	"testing"

	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/models/finger/cnn"
	"keyprint/sensors"
)

func trait(t *testing.T, scheme string) *pipeline.Trait {
	t.Helper()
	library := &pipeline.Library{Source: testenv.Models(t)}
	t.Cleanup(library.Unload)
	trait, err := library.Trait(pipeline.Finger, scheme, sensors.Info{Kind: sensors.Finger})
	testenv.Must(t, err)
	return trait
}

// touches draws fingers that training never saw: its identities start at a million.
func touches(t *testing.T, trait *pipeline.Trait, identity uint64, count int) (samples []*models.Sample) {
	t.Helper()
	tip := synth.NewFingertip(identity)
	for capture := range uint64(count) {
		sample, err := trait.Model.Extract(tip.Press(capture).Image)
		testenv.Must(t, err)
		samples = append(samples, sample)
	}
	return samples
}

func hint(err error) string {
	if h, ok := errors.AsType[*models.Hint](err); ok {
		return h.Code
	}
	return "no hint"
}

func TestOnlyTheEnrolledFingerOpens(t *testing.T) {
	for i, scheme := range []string{"cnn-bch", "cnn-bch/199"} {
		trait := trait(t, scheme)
		own := touches(t, trait, uint64(1+i), 6)
		rec, err := trait.Protect(own[:5])
		testenv.Must(t, err)
		testenv.Equal(t, "gated", rec.Gated, false)
		m, err := trait.Matcher(rec, 1)
		testenv.Must(t, err)
		testenv.Equal(t, scheme+" opens to its finger", m.Match(own[5]) != nil, true)
		testenv.Equal(t, scheme+" opens to another", m.Match(touches(t, trait, 9, 1)[0]) != nil, false)
	}
}

func TestOutliersAreDropped(t *testing.T) {
	trait := trait(t, "cnn-bch")
	own, stray := touches(t, trait, 3, 6), touches(t, trait, 4, 1)
	model := trait.Model.(models.Model)
	for want, samples := range map[int][]*models.Sample{1: stray, 3: slices.Concat(stray, own[:3]), 5: own} {
		templates, err := model.Template(samples)
		testenv.Must(t, err)
		testenv.Equal(t, "values", len(templates), want*cnn.Bits)
	}
	_, err := model.Template(slices.Concat(stray, own[:1]))
	testenv.Equal(t, "two fingers", hint(err), "mixed")
}

// Biased bits would let whoever reads the helper data guess the message.
func TestBothGrayBitsAreBalanced(t *testing.T) {
	var ones [2]int
	for i, v := range touches(t, trait(t, "cnn-bch"), 5, 1)[0].Candidates.Row(0) {
		if v > 0 {
			ones[i%2]++
		}
	}
	if min(ones[0], ones[1]) < 460 || max(ones[0], ones[1]) > 564 {
		t.Errorf("%v of 1024 first and second bits are set", ones)
	}
}

func TestPoorTouchesGiveHints(t *testing.T) {
	trait := trait(t, "cnn-bch")
	for code, img := range map[string]image.Image{
		"no-finger":     image.NewGray(image.Rect(0, 0, 300, 300)),
		"wrong-size":    image.NewGray(image.Rect(0, 0, 1, 1)),
		"partial-touch": synth.Finger(6, 1).SubImage(image.Rect(112, 152, 208, 248)),
	} {
		_, err := trait.Model.Extract(img)
		testenv.Equal(t, "hint", hint(err), code)
	}
}

// The fixture enrols the synthetic finger of which the image is a touch. Every
// release must open it, so another network needs another card version.
func TestAReleasedEnrolmentOpens(t *testing.T) {
	var stored struct{ Helper, Secret, PublicKey []byte }
	testenv.Must(t, json.Unmarshal(testenv.Read(t, "testdata/finger-cnn-1.json"), &stored))
	trait := trait(t, "cnn-bch")
	touch, err := imagefile.Read("../testdata/synthetic.jpg")
	testenv.Must(t, err)
	sample, err := trait.Model.Extract(touch)
	testenv.Must(t, err)
	m, err := trait.Matcher(&record.Open{
		Model: "finger-cnn-1", Scheme: "cnn-bch", PublicKey: stored.PublicKey,
		Helper: secret.Take(stored.Helper), Secret: secret.Take(stored.Secret),
	}, 1)
	testenv.Must(t, err)
	testenv.Equal(t, "opens", m.Match(sample) != nil, true)
}
