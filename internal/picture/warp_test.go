package picture

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomRGBA(bounds image.Rectangle) *image.RGBA {
	img := image.NewRGBA(bounds)
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	for i := 3; i < len(img.Pix); i += 4 {
		img.Pix[i] = 255
	}
	return img
}

// bilinear is the definition that Warp must meet, where it does not shrink.
func bilinear(img image.Image, p Point) (rgb [3]float64) {
	b := img.Bounds()
	u, v := float64(p.X), float64(p.Y)
	if !image.Pt(int(math.Floor(u)), int(math.Floor(v))).In(b) {
		return rgb
	}
	for corner := range 4 {
		x, y := math.Floor(u-0.5)+float64(corner%2), math.Floor(v-0.5)+float64(corner/2)
		r, g, bl, _ := img.At(min(max(int(x), b.Min.X), b.Max.X-1), min(max(int(y), b.Min.Y), b.Max.Y-1)).RGBA()
		for c, value := range []uint32{r, g, bl} {
			rgb[c] += (1 - math.Abs(u-0.5-x)) * (1 - math.Abs(v-0.5-y)) * float64(value) / 257
		}
	}
	return rgb
}

func compareWarp(t *testing.T, img, want image.Image, to Affine, tolerance float64) {
	t.Helper()
	const width, height = 31, 23
	got := slices.Repeat([]float32{-1}, 3*width*height)
	Warp(got, width, height, img, to)
	for i := range width * height {
		for c, level := range bilinear(want, to.At(Point{float32(i%width) + 0.5, float32(i/width) + 0.5})) {
			if value := float64(got[c*width*height+i]); math.Abs(value-level) > tolerance {
				t.Fatalf("%T %v through %v: pixel %d, channel %d is %.2f, want %.2f", img, img.Bounds(), to, i, c, value, level)
			}
		}
	}
}

func TestWarpInterpolates(t *testing.T) {
	whole, rng := image.Rect(-9, -9, 40, 40), rand.New(rand.NewPCG(1, 1))
	other := image.NewNRGBA(whole)
	draw.Draw(other, whole, randomRGBA(whole), whole.Min, draw.Src)
	for _, part := range []image.Rectangle{whole, image.Rect(3, 5, 20, 18), image.Rect(7, 7, 8, 8), {}} {
		for _, img := range []image.Image{randomGrey(whole).SubImage(part), randomRGBA(whole).SubImage(part), other.SubImage(part)} {
			for range 10 {
				sin, cos := math.Sincos(7 * rng.Float64())
				s, c := float32(sin), float32(cos)
				compareWarp(t, img, img, Affine{c, -s, 20 * rng.Float32(), 0.7 * s, 0.7 * c, 20 * rng.Float32()}, 0.2)
			}
		}
	}
}

// Corners of pure black and white are where one lane could spill into the next.
func TestWarpKeepsChannelsApart(t *testing.T) {
	img := randomRGBA(image.Rect(0, 0, 20, 20))
	for i, v := range img.Pix {
		img.Pix[i] = v >> 7 * 255
	}
	for _, nearly := range []float32{0.0001, 0.9999} {
		compareWarp(t, img, img, Affine{1, 0, nearly, 0, 1, nearly}, 0.2)
	}
}

func TestWarpPlacesChroma(t *testing.T) {
	// On a slope of colour, misplacing a plane by half a pixel shows.
	shade := func(x, y float64) color.YCbCr { return color.YCbCr{Y: 128, Cb: uint8(68 + 2*x), Cr: uint8(188 - 2*y)} }
	whole := image.Rect(0, 0, 61, 59)
	want := image.NewRGBA(whole)
	for i := range 61 * 59 {
		want.Set(i%61, i/61, shade(float64(i%61)+0.5, float64(i/61)+0.5))
	}
	for ratio, n := range map[image.YCbCrSubsampleRatio]image.Point{
		image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2},
		image.YCbCrSubsampleRatio440: {1, 2}, image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
	} {
		img := image.NewYCbCr(whole, ratio)
		for i := range img.Y {
			x, y := i%61, i/61
			c := shade((float64(x/n.X)+0.5)*float64(n.X), (float64(y/n.Y)+0.5)*float64(n.Y))
			img.Y[i], img.Cb[img.COffset(x, y)], img.Cr[img.COffset(x, y)] = c.Y, c.Cb, c.Cr
		}
		compareWarp(t, img.SubImage(image.Rect(3, 5, 61, 59)), want, Affine{0.9, -0.2, 20, 0.2, 0.9, 12}, 1.2)
		compareWarp(t, img, want, Affine{1, 0, 100, 0, 1, 0}, 0)
	}
}

func TestWarpAveragesWhenShrinking(t *testing.T) {
	img := randomGrey(image.Rect(0, 0, 60, 60))
	for _, by := range []int{2, 4, 6} {
		got := make([]float32, 3*10*10)
		Warp(got, 10, 10, img, Affine{XX: float32(by), YY: float32(by)})
		for i, value := range got[:100] {
			var want float64
			for k := range by * by {
				want += float64(img.GrayAt(i%10*by+k%by, i/10*by+k/by).Y) / float64(by*by)
			}
			if math.Abs(float64(value)-want) > 0.2 {
				t.Fatalf("shrunk by %d, pixel %d is %.2f, want %.2f", by, i, value, want)
			}
		}
	}
}

// A network's output can be anything, and crops are placed by it.
func TestWarpSurvivesWildMaps(t *testing.T) {
	b := image.Rect(1, 1, 10, 10)
	for _, img := range []image.Image{randomGrey(b), randomRGBA(b), image.NewYCbCr(b, image.YCbCrSubsampleRatio420), image.NewGray16(b)} {
		for _, v := range []float32{float32(math.NaN()), float32(math.Inf(1)), -1e30, 3e9, 0} {
			got := make([]float32, 3*8*8)
			Warp(got, 8, 8, img, Affine{v, -v, v, v, v, -v})
			if slices.ContainsFunc(got, func(level float32) bool { return !(level >= 0 && level <= 255.01) }) {
				t.Errorf("%T through %g: got %v", img, v, got)
			}
		}
	}
}

func BenchmarkWarp(b *testing.B) {
	const side = 192
	dst := make([]float32, 3*side*side)
	for _, r := range []image.Rectangle{image.Rect(0, 0, 640, 480), image.Rect(0, 0, 1920, 1080)} {
		for _, img := range []image.Image{image.NewYCbCr(r, image.YCbCrSubsampleRatio422), randomRGBA(r)} {
			b.Run(fmt.Sprintf("%T/%d", img, r.Dx()), func(b *testing.B) {
				for scale := float32(r.Dx()) / side; b.Loop(); {
					Warp(dst, side, side, img, Affine{XX: scale, YY: scale})
				}
			})
		}
	}
}
