package hand_test

import (
	"errors"
	"fmt"
	"image"
	"image/draw"
	"math/rand/v2"
	"sync"
	"testing"

	"keyprint/internal/imagefile"
	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/models/hand"
	"keyprint/models/hand/handtest"
	"keyprint/models/onnx"
)

// hands are of different people, with fingers spread and together.
var hands = []string{"0012-r/0006401.jpg", "0054-r/0000293.jpg", "0518-l/0010471.jpg", "1020-l/0002433.jpg"}

func open(tb testing.TB) *hand.Finder {
	tb.Helper()
	finder, err := hand.Open(testenv.Models(tb))
	testenv.Must(tb, err)
	tb.Cleanup(func() { testenv.Must(tb, finder.Close()) })
	return finder
}

func read(tb testing.TB, set, name string) image.Image {
	tb.Helper()
	img, err := imagefile.Read(testenv.Shared(tb, "data", set, name))
	testenv.Must(tb, err)
	return img
}

func crop(img image.Image, to image.Rectangle) image.Image {
	part := image.NewRGBA(to)
	draw.Draw(part, to, img, to.Min, draw.Src)
	return part
}

// code returns a hint's code, and ends the test on anything else.
func code(t *testing.T, err error) string {
	t.Helper()
	hint, ok := errors.AsType[*models.Hint](err)
	if !ok {
		t.Fatalf("got the error %v, want a hint", err)
	}
	return hint.Code
}

func TestOpenNamesMissingModels(t *testing.T) {
	_, err := hand.Open(onnx.Source{Dir: t.TempDir()})
	testenv.Says(t, err, "is missing", "keyprint models fetch")
}

func TestRaisedBesideAFace(t *testing.T) {
	finder, rng := open(t), rand.New(rand.NewPCG(1, 1))
	var wg sync.WaitGroup
	for i, name := range hands {
		at := handtest.Place{X: 0.2 + 0.6*float64(i%2), Y: 0.5, Size: 0.4, Turn: 360 * rng.Float64(), Mirror: i/2 == 0}
		frame := handtest.Beside(read(t, "face-nuaa-live", fmt.Sprintf("0001/%02d.jpg", 1+i)), read(t, "hand-11k", name), at)
		wg.Go(func() {
			box, err := finder.Raised(crop(frame, image.Rect(7, 31, 640, 480)))
			if side := max(box.Dx(), box.Dy()); err != nil || !image.Pt(int(640*at.X), 240).In(box) || side < 120 || side > 260 {
				t.Errorf("%s at %+v: got %v, %v", name, at, box, err)
			}
		})
	}
	wg.Wait()
}

func TestRaisedRefusesAllElse(t *testing.T) {
	finder := open(t)
	noise := image.NewGray(image.Rect(0, 0, 320, 240))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for name, frame := range map[string]image.Image{
		"face": read(t, "face-nuaa-live", "0001/01.jpg"), "print": read(t, "face-nuaa-print", "0001/01.jpg"), "noise": noise,
		"black": image.NewGray(noise.Rect), "line": image.NewGray(image.Rect(0, 0, 500, 1)), "empty": &image.RGBA{},
	} {
		_, err := finder.Raised(frame)
		testenv.Equal(t, name, code(t, err), "no-hand")
	}
	// The descriptions are model-labelled.
	for what, name := range map[string]string{
		"fist": "p004/01.jpg", "forehead": "p012/01.jpg", "pointing": "p014/01.jpg", "ear": "p020/04.jpg", "thumb up": "p030/08.jpg",
		"propping a cheek": "p064/03.jpg", "edge-on": "p118/15.jpg", "clapping": "p122/12.jpg", "back": "x3370/01.jpg",
	} {
		t.Run(what, func(t *testing.T) {
			_, err := finder.Raised(handtest.Turned(read(t, "face-lfw", name), 2, 0, false))
			code(t, err)
		})
	}
}

// The pasted hand is small, so that the pointing one is the detector's best hit.
func TestRaisedLooksPastAClosedHand(t *testing.T) {
	finder := open(t)
	scene := handtest.Turned(read(t, "face-lfw", "p014/01.jpg"), 2, 0, false)
	_, err := finder.Raised(scene)
	testenv.Equal(t, "the pointing hand alone", code(t, err), "hand-not-open")
	for _, name := range hands {
		box, err := finder.Raised(handtest.Beside(scene, read(t, "hand-11k", name), handtest.Place{X: 0.85, Y: 0.3, Size: 0.25, Turn: 150}))
		if err != nil || !image.Pt(425, 150).In(box) {
			t.Errorf("%s: got %v, %v", name, box, err)
		}
	}
}

func BenchmarkOpen(b *testing.B) {
	for source := testenv.Models(b); b.Loop(); {
		finder, err := hand.Open(source)
		testenv.Must(b, err)
		testenv.Must(b, finder.Close())
	}
}

func BenchmarkRaised(b *testing.B) {
	finder := open(b)
	for _, scale := range []float64{1, 3} {
		scene := handtest.Turned(read(b, "face-nuaa-live", "0001/01.jpg"), scale, 0, false)
		frame := handtest.Beside(scene, read(b, "hand-11k", hands[0]), handtest.Place{})
		b.Run(frame.Rect.Size().String(), func(b *testing.B) {
			for b.Loop() {
				_, err := finder.Raised(frame)
				testenv.Must(b, err)
			}
		})
	}
}
