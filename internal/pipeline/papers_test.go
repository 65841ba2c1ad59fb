package pipeline

import (
	"errors"
	"image"
	"os"
	"testing"

	"keyprint/internal/synth"
	"keyprint/models"
	"keyprint/sensors"
)

func paperFrame(trait string, identity, capture uint64) sensors.Frame {
	palm, vein := sensors.Frame{Image: synth.Palm(identity, capture)}, sensors.Frame{}
	if trait == Palm {
		return palm
	}
	if vein.Image = synth.Vein(identity, capture); trait == Vein {
		return vein
	}
	return sensors.Frame{Image: sensors.Views{palm, vein}}
}

func TestPalmPapersOpenToTheirOwnerAlone(t *testing.T) {
	for _, s := range palmPaperSystems {
		t.Run(s.trait+" "+s.scheme, func(t *testing.T) {
			trait, err := new(Library).Trait(s.trait, s.scheme, sensors.Info{Cropped: true})
			if err != nil {
				t.Fatal(err)
			}
			sample := func(identity, capture uint64) *models.Sample {
				sample, err := trait.Extract(paperFrame(s.trait, identity, capture))
				if err != nil {
					t.Fatal(err)
				}
				return sample
			}
			first, stranger := sample(1, 1), sample(2, 1)
			rec, err := trait.Protect(Samples{first, sample(1, 2), sample(1, 3)})
			if err != nil {
				t.Fatal(err)
			}
			defer rec.Wipe()
			if !rec.Gated || !trait.Recognises(rec, Samples{sample(1, 4)}, 1) || trait.Recognises(rec, Samples{stranger}, 1) {
				t.Error("the enrolment is not gated, or does not open to its owner alone")
			}
			if _, err := trait.Protect(Samples{first, first, stranger, stranger}); err == nil {
				t.Error("two people were enrolled as one")
			}
		})
	}
}

func TestPalmPapersAreCalibratedAndGiveHints(t *testing.T) {
	blank := sensors.Frame{Image: image.NewGray(image.Rect(0, 0, 200, 200))}
	for _, s := range palmPaperSystems {
		for _, cropped := range []bool{false, true} {
			model, _ := s.model(nil, sensors.Info{Cropped: cropped})
			if card := model.Card(); card.Tail.Score <= 0 || card.Tail.Scale <= 0 {
				t.Errorf("%s has no fitted tail", card.Version)
			}
			bad := []image.Image{blank.Image, image.NewGray(image.Rectangle{})}
			if len(Parts(s.trait)) > 1 {
				bad = []image.Image{sensors.Views{blank, blank}, sensors.Views{paperFrame(Palm, 1, 1), {}}}
			}
			for _, frame := range bad {
				if _, err := model.Extract(frame); !errors.As(err, new(*models.Hint)) {
					t.Errorf("%s gave no hint, but %v", model.Card().Version, err)
				}
			}
		}
	}
}

// The files hold helper data that a release made of one synthetic sample.
func TestPalmPapersReadTheirFrozenRecords(t *testing.T) {
	for _, s := range palmPaperSystems {
		model, _ := s.model(nil, sensors.Info{Cropped: true})
		sample, err := model.Extract(paperFrame(s.trait, 1, 1).Image)
		if err != nil {
			t.Fatal(err)
		}
		helper, err := os.ReadFile("testdata/" + model.Card().Version + ".helper")
		if err != nil {
			t.Fatal(err)
		}
		lock, err := s.protection.Parse(helper)
		if err != nil {
			t.Fatal(err)
		}
		if score := lock.Score(sample.Candidates, nil); score < 0.95 {
			t.Errorf("%s has moved: its own sample scores %.3f", model.Card().Version, score)
		}
	}
}

// A login is the record's parsing, one frame and the verdict.
func BenchmarkPalmPapersLogin(b *testing.B) {
	for _, s := range palmPaperSystems {
		b.Run(s.trait+" "+s.scheme, func(b *testing.B) {
			trait, _ := new(Library).Trait(s.trait, s.scheme, sensors.Info{Cropped: true})
			frame := paperFrame(s.trait, 1, 1)
			sample, _ := trait.Extract(frame)
			rec, err := trait.Protect(Samples{sample})
			if err != nil {
				b.Fatal(err)
			}
			defer rec.Wipe()
			for b.Loop() {
				if sample, _ = trait.Extract(frame); !trait.Recognises(rec, Samples{sample}, 1) {
					b.Fatal("no match")
				}
			}
		})
	}
}
