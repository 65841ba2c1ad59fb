package eye_test

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"keyprint/internal/picture"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/iris/eye"
)

// zoomed returns a frame of that size that shows img enlarged about a point.
func zoomed(img image.Image, about synth.Point, by float64, width, height int) *image.Gray {
	levels, out := make([]float32, 3*width*height), image.NewGray(image.Rect(0, 0, width, height))
	step := float32(1 / by)
	picture.Warp(levels, width, height, img, picture.Affine{
		XX: step, X0: float32(about.X+0.5) - step*float32(width+1)/2,
		YY: step, Y0: float32(about.Y+0.5) - step*float32(height+1)/2,
	})
	for i := range out.Pix {
		out.Pix[i] = uint8(levels[i])
	}
	return out
}

func distance(o eye.Outline, centre synth.Point, radius float64) float64 {
	return math.Hypot(float64(o.X)-centre.X, float64(o.Y)-centre.Y) + math.Abs(float64(o.Radius)-radius)
}

func TestEdgesAndLidsAreFoundWhereTheyWereDrawn(t *testing.T) {
	for identity := range uint64(12) {
		pose := synth.PoseEye(identity, 1)
		e, err := eye.Find(synth.Eye(identity, 1))
		testenv.Must(t, err)
		if pupil, limbus := distance(e.Pupil, pose.PupilCentre, pose.PupilRadius), distance(e.Limbus, pose.Centre, pose.Radius); pupil > 1.5 || limbus > 3 {
			t.Errorf("eye %d: the pupil is %.1f pixels out, and the limbus %.1f", identity, pupil, limbus)
		}
		top, side := e.Mask.Row(eye.Rows - 3)[3*eye.Cols/4], e.Mask.Row(eye.Rows / 2)[eye.Cols/16]
		if top != 0 && pose.Upper < 0.9 || side != 1 {
			t.Errorf("eye %d: the mask is %g under the upper lid, and %g in the open", identity, top, side)
		}
	}
}

func TestOtherSensorsAndScales(t *testing.T) {
	for name, c := range map[string]struct {
		zoom          float64
		width, height int
		iris, skin    float64
	}{
		"VGA":                 {2.1, 640, 480, 90, 200},
		"a close-up":          {1.9, 320, 280, 110, 190},
		"a small iris":        {0.7, 200, 130, 90, 200},
		"dark skin":           {1, 240, 180, 70, 55},
		"a pale iris":         {1, 240, 180, 150, 250},
		"a wide, large frame": {4, 960, 540, 90, 160},
	} {
		pose := synth.PoseEye(3, 2)
		pose.Iris, pose.Skin, pose.Lamps = c.iris, c.skin, 8
		e, err := eye.Find(zoomed(synth.EyeAt(3, 2, pose), pose.Centre, c.zoom, c.width, c.height))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if d := distance(e.Limbus, synth.Point{X: float64(c.width) / 2, Y: float64(c.height) / 2}, c.zoom*pose.Radius); d > 4*c.zoom {
			t.Errorf("%s: the limbus is %.1f pixels out", name, d)
		}
	}
}

func TestAReflectionOnTheIrisIsMasked(t *testing.T) {
	pose, img := synth.PoseEye(4, 1), synth.Eye(4, 1)
	spot := image.Pt(int(pose.Centre.X+0.7*pose.Radius), int(pose.Centre.Y)+8)
	draw.Draw(img, image.Rect(-3, -3, 3, 3).Add(spot), image.White, image.Point{}, draw.Src)
	e, err := eye.Find(img)
	testenv.Must(t, err)
	testenv.Equal(t, "the strip's brightest", slices.Max(e.Strip.Data) > 250, true)
	for i, level := range e.Strip.Data {
		if level > 240 && e.Mask.Data[i] != 0 {
			t.Fatalf("the reflection shows in row %d, column %d", i/eye.Cols, i%eye.Cols)
		}
	}
	strip := e.Strip
	e.Wipe()
	testenv.Equal(t, "what is left after Wipe", vec.Dot(strip.Data, strip.Data), 0)
}

func TestUnusableFramesGiveHints(t *testing.T) {
	posed := func(change func(*synth.EyePose)) image.Image {
		pose := synth.PoseEye(1, 1)
		change(&pose)
		return synth.EyeAt(1, 1, pose)
	}
	open := synth.Eye(1, 1)
	tinted, noise := image.NewRGBA(open.Rect), image.NewGray(open.Rect)
	for i, level := range open.Pix {
		tinted.Set(i%open.Stride, i/open.Stride, color.RGBA{level, level / 2, level / 3, 255})
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for name, c := range map[string]struct {
		frame image.Image
		code  string
	}{
		"shut":    {posed(func(p *synth.EyePose) { p.Upper, p.Lower = -0.3, 0.3 }), "no-eye"},
		"blurred": {posed(func(p *synth.EyePose) { p.Blur = 4 }), "blurred"},
		"colour":  {tinted, "colour"},
		"black":   {image.NewGray(open.Rect), "no-eye"},
		"noise":   {noise, "no-eye"},
		"a palm":  {synth.Palm(1, 1), "no-eye"},
		"a print": {synth.Finger(1, 1), "no-eye"},
		"empty":   {&image.Gray{}, "too-small"},
		"a line":  {image.NewGray(image.Rect(0, 0, 4000, 100)), "too-small"},
	} {
		_, err := eye.Find(c.frame)
		if hint, ok := errors.AsType[*models.Hint](err); !ok || hint.Code != c.code {
			t.Errorf("%s: got %v, want the hint %s", name, err, c.code)
		}
	}
}

func TestAnyCropGivesAHintOrAnEyeWithinIt(t *testing.T) {
	rng, whole, found := rand.New(rand.NewPCG(1, 2)), synth.Eye(2, 1), 0
	for range 30 {
		corner := image.Pt(rng.IntN(160), rng.IntN(120))
		crop := whole.SubImage(image.Rect(0, 0, 90+rng.IntN(150), 90+rng.IntN(100)).Add(corner))
		e, err := eye.Find(crop)
		if _, ok := errors.AsType[*models.Hint](err); ok {
			continue
		}
		testenv.Must(t, err)
		found++
		if e.Box.Empty() || !e.Box.In(crop.Bounds()) || !(slices.Max(e.Strip.Data) < 256) {
			t.Errorf("the crop %v gave the box %v, and levels up to %g", crop.Bounds(), e.Box, slices.Max(e.Strip.Data))
		}
	}
	testenv.Equal(t, "several crops hold the eye", found > 5, true)
}
