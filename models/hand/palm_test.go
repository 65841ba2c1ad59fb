package hand_test

import (
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/image/draw"

	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/models/hand"
	"keyprint/models/hand/handtest"
	"keyprint/models/palm"
)

func TestCard(t *testing.T) {
	cropped, card := palm.New().Card(), new(hand.Finder).Palm(palm.New()).Card()
	testenv.Equal(t, "version", card.Version, cropped.Version+"+hand-1")
	testenv.Equal(t, "poses", len(card.Poses), card.Samples)
	if card.Tail.Score <= cropped.Tail.Score || card.Tail.Scale < cropped.Tail.Scale {
		t.Errorf("the tail %v is no stricter than %v", card.Tail, cropped.Tail)
	}
}

func TestPalmMatchesAtAnyTurn(t *testing.T) {
	model, rng := open(t).Palm(palm.New()), rand.New(rand.NewPCG(1, 1))
	extract := func(frame image.Image) *models.Sample {
		sample, err := model.Extract(frame)
		testenv.Must(t, err)
		if sample.Box.Empty() || !sample.Box.In(frame.Bounds()) {
			t.Fatalf("the box is %v in %v", sample.Box, frame.Bounds())
		}
		return sample
	}
	var templates [][]float32
	for _, name := range hands {
		template, err := model.Template([]*models.Sample{extract(read(t, "hand-11k", name))})
		testenv.Must(t, err)
		templates = append(templates, template)
	}
	scene := read(t, "face-nuaa-live", "0001/01.jpg")
	for i, name := range hands {
		for _, mirror := range []bool{false, true} {
			at := handtest.Place{Turn: 360 * rng.Float64(), Mirror: mirror}
			sample := extract(handtest.Beside(scene, read(t, "hand-11k", name), at))
			for j, template := range templates {
				// A mirror image is another hand.
				_, score := sample.Candidates.Nearest(template)
				if (score >= model.Card().Tail.Threshold(1)) != (i == j && !mirror) {
					t.Errorf("%s at %+v scores %.3f against %s", name, at, score, hands[j])
				}
			}
		}
	}
}

func TestPalmRefusals(t *testing.T) {
	model, photo := open(t).Palm(palm.New()), read(t, "hand-11k", hands[1])
	blurred := image.NewRGBA(photo.Bounds())
	tiny := handtest.Turned(photo, 0.08, 0, false)
	draw.BiLinear.Scale(blurred, blurred.Rect, tiny, tiny.Rect, draw.Src, nil)
	for want, frame := range map[string]image.Image{
		"no-hand":        read(t, "face-nuaa-live", "0001/01.jpg"),
		"hand-not-open":  handtest.Turned(read(t, "face-lfw", "p004/01.jpg"), 2, 0, false),
		"hand-cut-off":   crop(photo, image.Rect(0, 0, 640, 390)),
		"hand-too-small": handtest.Turned(photo, 0.28, 0, false),
		"blurred":        blurred,
	} {
		t.Run(want, func(t *testing.T) {
			_, err := model.Extract(frame)
			testenv.Equal(t, "hint", code(t, err), want)
		})
	}
}

// A keeper holds on to the image that it is given, as no model may.
type keeper struct {
	models.Model
	crop *image.Gray
}

func (k *keeper) Extract(crop image.Image) (*models.Sample, error) {
	k.crop = crop.(*image.Gray)
	return k.Model.Extract(crop)
}

func TestPalmWipesItsCrop(t *testing.T) {
	k := &keeper{Model: palm.New()}
	_, err := open(t).Palm(k).Extract(read(t, "hand-11k", hands[0]))
	testenv.Must(t, err)
	testenv.Equal(t, "brightest pixel left", slices.Max(k.crop.Pix), 0)
}

func BenchmarkPalm(b *testing.B) {
	model, frame := open(b).Palm(palm.New()), read(b, "hand-11k", hands[0])
	for b.Loop() {
		_, err := model.Extract(frame)
		testenv.Must(b, err)
	}
}
