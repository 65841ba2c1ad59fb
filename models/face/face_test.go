package face

import (
	"image"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"keyprint/internal/picture"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models/onnx"
)

// If this fails, old enrolments no longer match: change the card's version too.
func TestFeatureSpaceHasNotMoved(t *testing.T) {
	m := open(t)
	pattern := flat(160, 160, 0)
	for i := range pattern.Pix {
		x, y, c := float64(i/4%160), float64(i/4/160), float64(i%4)
		pattern.Pix[i] |= uint8(128 + 60*math.Sin(x/9+c) + 60*math.Cos(math.Hypot(x-70, y-60)/(5+c)))
	}
	marks := landmarks{{X: 60, Y: 70}, {X: 100, Y: 66}, {X: 82, Y: 92}, {X: 66, Y: 115}, {X: 101, Y: 112}}
	got, err := m.describe(pattern, marks.alignment())
	testenv.Must(t, err)
	testenv.Equal(t, "version", m.Card().Version, "face-1")
	testenv.Equal(t, "dimensions", got.Cols, 127)
	want := []float32{-0.0515, -0.0126, 0.0178, 0.0470, 0.0005, -0.0195, -0.0710, 0.0569, -0.0798, -0.0772, -0.0503, -0.0219}
	for i, w := range want {
		if math.Abs(float64(got.Data[i]-w)) > 0.003 {
			t.Fatalf("the vector starts %.4f, want %.4f", got.Data[:12], want)
		}
	}
}

func TestAlignmentRecoversATurnZoomAndShift(t *testing.T) {
	want := picture.Affine{XX: 1.6, XY: -1.2, X0: 200, YX: 1.2, YY: 1.6, Y0: -30}
	var marks landmarks
	for i, p := range standard {
		marks[i] = want.At(p)
	}
	for _, corner := range []picture.Point{{}, {X: cropSide}, {Y: cropSide}} {
		if p, q := marks.alignment().At(corner), want.At(corner); math.Hypot(float64(p.X-q.X), float64(p.Y-q.Y)) > 0.01 {
			t.Errorf("%v goes to %v, want %v", corner, p, q)
		}
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	_, err := Open(onnx.Source{Dir: t.TempDir()})
	testenv.Says(t, err, "is missing", "keyprint models fetch")
	_, err = OpenWithWhitening(onnx.Source{}, vec.Affine{Weights: vec.NewMatrix(1, 3), Offset: []float32{0}}.Pack())
	testenv.Says(t, err, "3 features")
}

func TestOwnersMatchAndStrangersDoNot(t *testing.T) {
	m := open(t)
	threshold := m.Card().Tail.Threshold(1)
	var templates, probes [][]float32
	for _, name := range []string{"p000", "p004", "p008", "p016"} { // no fit saw these
		frames := pictures(t, "face-lfw", name+"/0[1-6].jpg")
		template, err := m.Template(extractAll(t, m, frames[:5]))
		testenv.Must(t, err)
		templates, probes = append(templates, template), append(probes, extract(t, m, frames[5]).Candidates.Data)
	}
	for i, template := range templates {
		for j, probe := range probes {
			if score := vec.Dot(template, probe); (score >= threshold) != (i == j) {
				t.Errorf("person %d scores %.2f as person %d", j, score, i)
			}
		}
	}
}

func TestFrameSizeAndOriginDoNotMatter(t *testing.T) {
	m := open(t)
	frame := pictures(t, "face-nuaa-live", "0003/01.jpg")[0]
	want := extract(t, m, frame)
	part := image.Rect(50, 30, 620, 470)
	for name, changed := range map[string]image.Image{
		"half": resized(frame, 320, 240), "letterboxed": letterboxed(frame), "a part": copyOf(frame).SubImage(part),
	} {
		got := extract(t, m, changed)
		if cosine := vec.Dot(got.Candidates.Data, want.Candidates.Data); cosine < 0.9 {
			t.Errorf("%s: the cosine is %.2f", name, cosine)
		}
		if changed.Bounds() == part && boxOf(got.Box).agreement(boxOf(want.Box)) < 0.9 {
			t.Errorf("the box moved from %v to %v", want.Box, got.Box)
		}
	}
}

func TestConcurrentCallsAgree(t *testing.T) {
	m := open(t)
	frames := pictures(t, "face-lfw", "p000/0[1-4].jpg")
	var calls sync.WaitGroup
	for i, want := range extractAll(t, m, frames) {
		calls.Go(func() {
			got, err := m.Extract(frames[i])
			if err != nil || got.Liveness != want.Liveness || vec.Dot(got.Candidates.Data, want.Candidates.Data) < 0.9999 {
				t.Errorf("frame %d gave another sample, or the error %v", i, err)
			}
		})
	}
	calls.Wait()
}

func TestHints(t *testing.T) {
	m := open(t)
	frame := pictures(t, "face-nuaa-live", "0003/01.jpg")[0]
	face := extract(t, m, frame).Box
	noise, random := image.NewGray(frame.Bounds()), rand.NewChaCha8([32]byte{})
	_, _ = random.Read(noise.Pix)
	for name, c := range map[string]struct {
		frame image.Image
		code  string
	}{
		"empty":     {image.NewGray(image.Rectangle{}), "no-face"},
		"one pixel": {flat(1, 1, 128), "no-face"},
		"a strip":   {flat(4000, 2, 128), "no-face"},
		"a wall":    {flat(640, 480, 128), "no-face"},
		"noise":     {noise, "no-face"},
		"a palm":    {pictures(t, "palm-iitd", "001-l/*")[0], "no-face"},
		"black":     {flat(640, 480, 3), "too-dark"},
		"dim":       {tinted(frame, [3]float32{0.1, 0.1, 0.1}), "too-dark"},
		"far":       {paste(flat(640, 480, 128), image.Rect(256, 192, 384, 288), frame, frame.Bounds()), "too-small"},
		"no mouth":  {copyOf(frame).SubImage(image.Rect(0, 0, 640, face.Min.Y+face.Dy()*7/10)), "cut-off"},
	} {
		if _, err := m.Extract(c.frame); codeOf(t, err) != c.code {
			t.Errorf("%s: got %v, want the code %q", name, err, c.code)
		}
	}
	_, err := m.Extract(flat(640, 480, 0))
	testenv.Says(t, err, "shutter")
}

func TestHopelessFacesAreRefused(t *testing.T) {
	frontal := detection{box: box{width: 80}, landmarks: standard}
	profile := frontal
	profile.landmarks[2].X += 35
	frame, good := image.Rect(0, 0, cropSide, cropSide), look{brightness: 120, sharpness: 0.3}
	testenv.Equal(t, "a good face", check(frontal, good, frame), nil)
	testenv.Equal(t, "a profile", check(profile, good, frame), errTurnedAway)
	crop := newPixels(innerView.side, innerView.side)
	defer crop.release()
	for i := range crop.data {
		crop.data[i] = float32(4 * (i % crop.width))
	}
	testenv.Equal(t, "a smooth ramp", check(frontal, measure(crop, innerFace), frame), errBlurred)
	for i, level := range crop.data {
		crop.data[i] = min(4*level, 255)
	}
	testenv.Equal(t, "a burnt one", check(frontal, measure(crop, innerFace), frame), errTooBright)
}

func BenchmarkExtract(b *testing.B) {
	m := open(b)
	frame := pictures(b, "face-nuaa-live", "0003/01.jpg")[0]
	run := func(name string, frame image.Image) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				extract(b, m, frame)
			}
		})
	}
	run("640x480", frame)
	run("1920x1080", compressed(b, letterboxed(frame), 90))
}

func BenchmarkOpen(b *testing.B) {
	source := testenv.Models(b)
	for b.Loop() {
		m, err := Open(source)
		testenv.Must(b, err)
		testenv.Must(b, m.(*model).Close())
	}
}
