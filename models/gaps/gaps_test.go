package gaps_test

import (
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"keyprint/internal/imagefile"
	"keyprint/internal/picture"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/models/gaps"
)

// offBy returns how far apart two maps put a unit square's corners, in sides of the first.
func offBy(want, got picture.Affine, move f64.Aff3) (worst float64) {
	side := float64(want.Scale()) * math.Hypot(move[0], move[1])
	for _, corner := range []picture.Point{{}, {X: 1}, {Y: 1}, {X: 1, Y: 1}} {
		p, q := want.At(corner), got.At(corner)
		x, y := float64(p.X), float64(p.Y)
		worst = max(worst, math.Hypot(move[0]*x+move[1]*y+move[2]-float64(q.X), move[3]*x+move[4]*y+move[5]-float64(q.Y))/side)
	}
	return worst
}

func TestTheSquareFollowsTheHand(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for identity := range uint64(12) {
		hand := synth.Vein(identity, 1)
		want, err := gaps.Locate(hand, 1)
		testenv.Must(t, err)
		if want.XX < 110 || want.Scale() > 135 {
			t.Fatalf("hand %d: the square %v is not upright and 120 pixels wide", identity, want)
		}
		scale := 0.7 + rng.Float64()
		sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
		sin, cos = scale*sin, scale*cos
		// The frame's own corner is not at zero.
		frame := image.NewGray(image.Rect(0, 0, int(520*scale), int(440*scale)).Add(image.Pt(-50, 30)))
		move := f64.Aff3{cos, -sin, 260*scale - 50 - 180*(cos-sin), sin, cos, 220*scale + 30 - 180*(sin+cos)}
		draw.ApproxBiLinear.Transform(frame, move, hand, hand.Rect, draw.Src, nil)
		got, err := gaps.Locate(frame, 1)
		testenv.Must(t, err)
		if off := offBy(want, got, move); off > 0.05 {
			t.Errorf("hand %d: the square is off by %.2f of its side", identity, off)
		}
	}
}

func painted(width, height int, level func(x, y int) int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		img.Pix[i] = uint8(level(i%width, i/width))
	}
	return img
}

func TestFramesWithNoPalmGiveHints(t *testing.T) {
	rng, hand := rand.New(rand.NewPCG(1, 2)), synth.Vein(1, 1)
	for name, c := range map[string]struct {
		frame image.Image
		code  string
	}{
		"empty":        {image.NewGray(image.Rectangle{}), "no-hand"},
		"a long strip": {painted(20000, 40, func(x, _ int) int { return x }), "no-hand"},
		"black":        {painted(320, 240, func(int, int) int { return 3 }), "too-dark"},
		"grey":         {painted(320, 240, func(int, int) int { return 140 }), "no-hand"},
		"noise":        {painted(320, 240, func(int, int) int { return rng.IntN(256) }), "no-hand"},
		"a fist":       {painted(320, 240, func(x, y int) int { return 200 - min((x-160)*(x-160)+(y-120)*(y-120), 7600)/40 }), "no-hand"},
		"an eye":       {synth.Eye(1, 1), "no-hand"},
		"no fingers":   {hand.SubImage(image.Rect(0, 190, 360, 360)), "no-hand"},
		"far away":     {painted(120, 120, func(x, y int) int { return int(hand.GrayAt(3*x, 3*y).Y) }), "too-small"},
	} {
		_, err := gaps.Crop(c.frame, 64)
		if hint, ok := errors.AsType[*models.Hint](err); !ok || hint.Code != c.code {
			t.Errorf("%s: got %v, want the hint %s", name, err, c.code)
		}
	}
}

// These frames have a peg between the middle fingers, whose shadows resemble gaps.
func TestRealFramesOfOnePalmAgree(t *testing.T) {
	for _, palm := range []string{"001", "011", "025", "035", "071"} {
		files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "vein-polyu", palm), "*.jpg"))
		testenv.Equal(t, "frames", len(files), 12)
		var first picture.Affine
		for i, file := range files {
			frame, err := imagefile.Read(file)
			testenv.Must(t, err)
			square, err := gaps.Locate(frame, 1)
			testenv.Must(t, err)
			if i == 0 {
				first = square
			}
			if off := offBy(first, square, f64.Aff3{1, 0, 0, 0, 1, 0}); off > 0.25 {
				t.Errorf("%s: the square is off by %.2f of its side", file, off)
			}
		}
	}
}
