package vein_test

import (
	"errors"
	"image"
	"image/color"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"keyprint/internal/fit"
	"keyprint/internal/imagefile"
	"keyprint/internal/picture"
	"keyprint/internal/pipeline"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/vein"
	"keyprint/sensors"
)

func trait(t *testing.T) *pipeline.Trait {
	trait, err := new(pipeline.Library).Trait(pipeline.Vein, pipeline.DefaultScheme, sensors.Info{})
	testenv.Must(t, err)
	return trait
}

func extract(t *testing.T, frame image.Image) *models.Sample {
	t.Helper()
	sample, err := vein.Model{}.Extract(frame)
	testenv.Must(t, err)
	return sample
}

// captures returns one sample of each identity listed, every one a new capture.
func captures(t *testing.T, identities ...uint64) (samples []*models.Sample) {
	for capture, identity := range identities {
		samples = append(samples, extract(t, synth.Vein(identity, uint64(capture))))
	}
	return samples
}

func enrol(t *testing.T, samples []*models.Sample) (*pipeline.Matcher, []byte) {
	t.Helper()
	rec, message, err := trait(t).Bind(samples, rand.NewChaCha8([32]byte{}))
	testenv.Must(t, err)
	matcher, err := trait(t).Matcher(rec, 1)
	testenv.Must(t, err)
	return matcher, message
}

// checkAll wants probe i to open enrolment i, and to score below the threshold on the rest.
func checkAll(t *testing.T, enrolments [][]*models.Sample, probes []*models.Sample) (templates vec.Matrix) {
	for i, samples := range enrolments {
		matcher, message := enrol(t, samples)
		for j, probe := range probes {
			score := matcher.Score(probe, message)
			if i == j && matcher.Match(probe) == nil || i != j && score >= trait(t).Model.Card().Tail.Threshold(1) {
				t.Errorf("the verdict on hand %d against enrolment %d is wrong, at %.3f", j, i, score)
			}
		}
		template := matcher.Template(message)
		templates = vec.Matrix{Rows: i + 1, Cols: len(template), Data: append(templates.Data, template...)}
	}
	return templates
}

func repaint(hand *image.Gray, level func(x, y int) float64) *image.Gray {
	img := image.NewGray(hand.Rect)
	for i := range img.Pix {
		img.Pix[i] = uint8(min(level(i%img.Stride, i/img.Stride), 255))
	}
	return img
}

func TestSyntheticHandsMatchOnlyThemselves(t *testing.T) {
	var enrolments [][]*models.Sample
	var probes []*models.Sample
	for id := range uint64(3) {
		// The probe lies on its side, in a dimmer light.
		hand := synth.Vein(id, 99)
		probes = append(probes, extract(t, repaint(hand, func(x, y int) float64 { return 0.6 * float64(hand.GrayAt(y, hand.Stride-1-x).Y) })))
		enrolments = append(enrolments, captures(t, id, id, id))
	}
	checkAll(t, enrolments, probes)
}

func TestRealHandsMatchOnlyThemselvesAndAreWhite(t *testing.T) {
	var enrolments [][]*models.Sample
	var probes []*models.Sample
	for _, palm := range []string{"041", "045", "050", "054", "060", "064", "070", "075"} {
		var samples []*models.Sample
		for _, name := range []string{"s1-01.jpg", "s1-02.jpg", "s1-03.jpg", "s2-01.jpg"} {
			frame, err := imagefile.Read(filepath.Join(testenv.Shared(t, "data", "vein-polyu", palm), name))
			testenv.Must(t, err)
			samples = append(samples, extract(t, frame))
		}
		enrolments, probes = append(enrolments, samples[:3]), append(probes, samples[3])
	}
	templates := checkAll(t, enrolments, probes)
	if _, effective := fit.Whiteness(templates); effective < 0.5*float64(templates.Cols) {
		t.Errorf("the templates have %.0f effective dimensions of %d", effective, templates.Cols)
	}
}

func hintCode(err error) string {
	if hint, ok := errors.AsType[*models.Hint](err); ok {
		return hint.Code
	}
	return ""
}

func TestTwoHandsMakeNoTemplate(t *testing.T) {
	_, err := vein.Model{}.Template(captures(t, 1, 1, 2, 2))
	testenv.Equal(t, "hint", hintCode(err), "inconsistent")
}

func TestBadFramesGiveHints(t *testing.T) {
	hand := synth.Vein(1, 1)
	level := func(x, y int) float64 { return float64(hand.GrayAt(x, y).Y) }
	coloured, soft := image.NewRGBA(hand.Rect), vec.NewMatrix(hand.Rect.Dy(), hand.Rect.Dx())
	for i, grey := range hand.Pix {
		coloured.SetRGBA(i%hand.Stride, i/hand.Stride, color.RGBA{grey, grey - grey/4, grey / 2, 255})
	}
	picture.Resize(soft, hand)
	new(picture.Filter).Blur(soft, soft, picture.Gaussian(1.8))
	for code, frame := range map[string]image.Image{
		"colour":     coloured,
		"no-hand":    synth.Palm(1, 1),
		"too-dark":   repaint(hand, func(x, y int) float64 { return level(x, y) / 10 }),
		"too-bright": repaint(hand, func(x, y int) float64 { return level(x, y) * 3 }),
		"blank":      repaint(hand, func(x, y int) float64 { return min(level(x, y), 70) }),
		"blurred":    repaint(hand, func(x, y int) float64 { return float64(soft.Row(y)[x]) }),
	} {
		_, err := vein.Model{}.Extract(frame)
		testenv.Equal(t, "Extract's hint", hintCode(err), code)
		_, err = vein.Crop(frame, 32)
		testenv.Equal(t, "Crop's hint", hintCode(err), code)
	}
	for _, frame := range []image.Image{synth.Finger(1, 1), synth.Eye(1, 1), image.NewGray(image.Rectangle{})} {
		if _, err := (vein.Model{}).Extract(frame); hintCode(err) == "" {
			t.Errorf("a frame of %v with no hand gave %v", frame.Bounds(), err)
		}
	}
}

func BenchmarkExtract(b *testing.B) {
	hand := synth.Vein(1, 1)
	for b.Loop() {
		_, err := vein.Model{}.Extract(hand)
		testenv.Must(b, err)
	}
}
