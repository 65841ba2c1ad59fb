package finger_test

import (
	"errors"
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"testing"

	xdraw "golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"keyprint/internal/pipeline"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/finger"
	"keyprint/sensors"
)

type view func(*image.Gray) sensors.Frame

func whole(img *image.Gray) sensors.Frame { return sensors.Frame{Image: img} }

func middle(side int) view {
	return func(img *image.Gray) sensors.Frame {
		return sensors.Frame{Image: img.SubImage(image.Rect(0, 0, side, side).Add(img.Rect.Size().Sub(image.Pt(side, side)).Div(2)))}
	}
}

// scanned shows a print at another resolution, which the frame names or not.
func scanned(dpi, named float64) view {
	return func(img *image.Gray) sensors.Frame {
		out := image.NewGray(image.Rectangle{Max: img.Rect.Size().Mul(int(dpi)).Div(synth.FingerDPI)})
		xdraw.BiLinear.Scale(out, out.Rect, img, img.Rect, draw.Src, nil)
		return sensors.Frame{Image: out, DPI: named}
	}
}

func trait(t testing.TB, scheme string) *pipeline.Trait {
	trait, err := new(pipeline.Library).Trait(pipeline.Finger, scheme, sensors.Info{})
	testenv.Must(t, err)
	return trait
}

func touches(t testing.TB, see view, identity uint64, captures ...uint64) (samples []*models.Sample) {
	t.Helper()
	for _, capture := range captures {
		sample, err := trait(t, pipeline.DefaultScheme).Extract(see(synth.Finger(identity, capture)))
		testenv.Must(t, err)
		samples = append(samples, sample)
	}
	return samples
}

func enrol(t testing.TB, scheme string, samples []*models.Sample) *pipeline.Matcher {
	t.Helper()
	rec, _, err := trait(t, scheme).Bind(samples, rand.NewChaCha8([32]byte{}))
	testenv.Must(t, err)
	matcher, err := trait(t, pipeline.DefaultScheme).Matcher(rec, 1)
	testenv.Must(t, err)
	return matcher
}

func opens(m *pipeline.Matcher, samples []*models.Sample) bool { return m.Match(samples[0]) != nil }

func TestOnlyTheEnrolledFingerOpens(t *testing.T) {
	for name, c := range map[string]struct {
		see    view
		scheme string
		gated  bool
	}{
		"a full reader":       {whole, pipeline.DefaultScheme, false},
		"a small reader":      {middle(192), pipeline.DefaultScheme, true},
		"minutiae asked for":  {whole, pipeline.MinutiaeScheme, true},
		"1000 dpi, not named": {scanned(1000, 0), pipeline.DefaultScheme, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := enrol(t, c.scheme, touches(t, c.see, 1, 1, 2, 3))
			testenv.Equal(t, "gated", m.Record.Gated, c.gated)
			testenv.Equal(t, "its own finger opens", opens(m, touches(t, c.see, 1, 6)), true)
			testenv.Equal(t, "a stranger opens", opens(m, touches(t, c.see, 2, 6)), false)
		})
	}
}

func TestATouchMayDifferFromItsEnrolment(t *testing.T) {
	t.Parallel()
	m := enrol(t, pipeline.DefaultScheme, touches(t, whole, 3, 1, 2, 3))
	through := func(by f64.Aff3) view {
		return func(img *image.Gray) sensors.Frame {
			out := image.NewGray(img.Rect)
			draw.Draw(out, out.Rect, image.White, image.Point{}, draw.Src)
			xdraw.BiLinear.Transform(out, by, img, img.Rect, draw.Src, nil)
			return whole(out)
		}
	}
	for name, see := range map[string]view{
		"turned by 30°":   through(f64.Aff3{0.866, -0.5, 121, 0.5, 0.866, -53}),
		"stretched by 8%": through(f64.Aff3{1.08, 0, -13, 0, 0.96, 8}),
		"half off":        through(f64.Aff3{1, 0, 0, 0, 1, 150}),
		"at 363 dpi":      scanned(363, 363),
		"at 750 dpi":      scanned(750, 750),
	} {
		if !opens(m, touches(t, see, 3, 6)) {
			t.Errorf("a touch %s does not open", name)
		}
	}
	testenv.Equal(t, "a mirror image opens", opens(m, touches(t, through(f64.Aff3{-1, 0, 320, 0, 1, 0}), 3, 6)), false)
}

func TestAStrayTouchStaysOut(t *testing.T) {
	t.Parallel()
	own, stray := touches(t, whole, 4, 1, 2, 3), touches(t, whole, 5, 1, 2)
	m := enrol(t, pipeline.DefaultScheme, append(stray[:1:1], own...))
	testenv.Equal(t, "the main finger opens", opens(m, own), true)
	testenv.Equal(t, "the stray opens", opens(m, stray), false)
	for _, scheme := range []string{pipeline.DefaultScheme, pipeline.MinutiaeScheme} {
		_, err := trait(t, scheme).Protect(append(stray, own[:2]...))
		testenv.Says(t, err, "do not show one finger")
	}
}

func TestPoorTouchesGiveHints(t *testing.T) {
	t.Parallel()
	good, random := synth.Finger(6, 1), rand.New(rand.NewPCG(1, 2))
	paint := func(level func(x, y int) int) *image.Gray {
		img := image.NewGray(good.Rect)
		for i := range img.Pix {
			img.Pix[i] = uint8(level(i%img.Stride, i/img.Stride))
		}
		return img
	}
	at := func(x, y int) int { return int(good.GrayAt(x, y).Y) }
	for name, c := range map[string]struct {
		img  image.Image
		code string
	}{
		"white":        {paint(func(int, int) int { return 255 }), "no-finger"},
		"black":        {paint(func(int, int) int { return 0 }), "no-finger"},
		"sensor noise": {paint(func(int, int) int { return 200 + random.IntN(4) }), "no-finger"},
		"loud noise":   {paint(func(int, int) int { return random.IntN(256) }), "smear"},
		"inverted":     {paint(func(x, y int) int { return 255 - at(x, y) }), "inverted"},
		"a tip": {paint(func(x, y int) int {
			if (x-160)*(x-160)+(y-200)*(y-200) > 50*50 {
				return at(0, 0)
			}
			return at(x, y)
		}), "partial-touch"},
		"blurred": {paint(func(x, y int) (sum int) {
			for i := range 100 {
				sum += at(min(x+i%10, 319), min(y+i/10, 399))
			}
			return sum/100 - random.IntN(8)
		}), "smear"},
		"dragged": {paint(func(x, y int) (sum int) {
			for i := range 60 {
				sum += at(x, min(y+i, 399))
			}
			return sum / 60
		}), "smear"},
		"one pixel": {image.NewGray(image.Rect(0, 0, 1, 1)), "wrong-size"},
		"a poster":  {image.NewGray(image.Rect(0, 0, 4000, 3000)), "wrong-size"},
	} {
		_, err := finger.Model{}.Extract(c.img)
		if hint, ok := errors.AsType[*models.Hint](err); !ok || hint.Code != c.code {
			t.Errorf("%s: got %v, want %s", name, err, c.code)
		}
	}
}

// Whatever parses must be safe to try a touch on.
func FuzzStoredForms(f *testing.F) {
	samples := touches(f, whole, 1, 1, 2)
	_, aid, err := finger.Model{}.Join(samples)
	testenv.Must(f, err)
	reference, err := finger.Model{}.Reference(samples)
	testenv.Must(f, err)
	for _, seed := range [][]byte{aid, aid[:len(aid)-1], reference, reference[:99], {1, 1, 0, 0, 0, 0}, {1, 1, 255, 255}, {}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if aid, _, err := (finger.Model{}).ParseAid(data); err == nil {
			candidates, _ := aid.Candidates(samples[0], func(int, vec.Matrix, []float32) {})
			testenv.Equal(t, "dimensions", candidates.Cols, aid.Dimensions())
		}
		if r, err := (finger.Model{}).ParseReference(data); err == nil && math.IsNaN(float64(r.Score(samples[0]))) {
			t.Error("the score is not a number")
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	m := enrol(b, pipeline.DefaultScheme, touches(b, whole, 1, 1, 2, 3, 4, 5))
	for name, identity := range map[string]uint64{"match": 1, "no match": 2} {
		frame := whole(synth.Finger(identity, 6))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sample, _ := finger.Model{}.Extract(frame.Image)
				testenv.Equal(b, "matched", m.Match(sample) != nil, identity == 1)
			}
		})
	}
}
