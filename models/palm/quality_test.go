package palm

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"keyprint/internal/picture"
	"keyprint/internal/synth"
	"keyprint/internal/vec"
)

const testSide = 128

func paint(level func(x, y int) float64) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, testSide, testSide))
	for i := range img.Pix {
		img.Pix[i] = uint8(min(max(level(i%testSide, i/testSide)+0.5, 0), 255))
	}
	return img
}

func relight(img *image.Gray, gain float64) *image.Gray {
	return paint(func(x, y int) float64 { return gain * float64(img.GrayAt(x, y).Y) })
}

func blur(img image.Image, sigma float64) *image.Gray {
	grey := vec.NewMatrix(testSide, testSide)
	picture.Resize(grey, img)
	new(picture.Filter).Blur(grey, grey, picture.Gaussian(sigma))
	return paint(func(x, y int) float64 { return float64(grey.Row(y)[x]) })
}

func noise(seed uint64) *image.Gray {
	rng := rand.New(rand.NewPCG(seed, 1))
	return paint(func(_, _ int) float64 { return 128 + 40*rng.NormFloat64() })
}

func stripes(degrees, period float64) *image.Gray {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return paint(func(x, y int) float64 { return 128 + 30*math.Sin(2*math.Pi*(cos*float64(x)+sin*float64(y))/period) })
}

var (
	flat     = paint(func(_, _ int) float64 { return 128 })
	gradient = paint(func(x, y int) float64 { return 40 + float64(x) + float64(y)/2 })
)

func TestHints(t *testing.T) {
	palm := synth.Palm(1, 1)
	for name, c := range map[string]struct {
		img  image.Image
		code string
	}{
		"empty":        {&image.Gray{}, "too-small"},
		"thumbnail":    {palm.SubImage(image.Rect(0, 0, 40, 40)), "too-small"},
		"strip":        {palm.SubImage(image.Rect(0, 0, 128, 60)), "wrong-shape"},
		"black":        {relight(palm, 0), "too-dark"},
		"dark":         {relight(palm, 0.1), "too-dark"},
		"glaring":      {relight(palm, 2.5), "too-bright"},
		"flat":         {flat, "blank"},
		"gradient":     {gradient, "blank"},
		"out of focus": {blur(palm, 4), "blurred"},
		"noise":        {noise(1), "not-a-palm"},
		"stripes":      {stripes(30, 14), "not-a-palm"},
		"dim":          {relight(palm, 0.3), ""},
		"soft":         {blur(palm, 1.5), ""},
	} {
		if _, err := New().Extract(c.img); hintCode(err) != c.code {
			t.Errorf("%s: error %v, want code %q", name, err, c.code)
		}
	}
}
