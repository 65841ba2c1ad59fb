package picture

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"testing"

	"keyprint/internal/vec"
)

func randomGrey(bounds image.Rectangle) *image.Gray {
	img := image.NewGray(bounds)
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	return img
}

func TestResizeAveragesAreas(t *testing.T) {
	// Cutting each pixel into rows×cols parts makes every area a whole number of them.
	const rows, cols = 5, 4
	for _, bounds := range []image.Rectangle{image.Rect(3, 2, 4, 3), image.Rect(0, 0, 4, 5), image.Rect(1, 1, 4, 3), image.Rect(5, 7, 18, 30)} {
		img := randomGrey(image.Rect(0, 0, 30, 30)).SubImage(bounds).(*image.Gray)
		w, h := bounds.Dx(), bounds.Dy()
		want := make([]float64, rows*cols)
		for y := range h * rows {
			for x := range w * cols {
				want[y/h*cols+x/w] += float64(img.GrayAt(bounds.Min.X+x/cols, bounds.Min.Y+y/rows).Y) / float64(w*h)
			}
		}
		colour, video := image.NewNRGBA64(bounds), image.NewYCbCr(bounds, image.YCbCrSubsampleRatio420)
		draw.Draw(colour, bounds, img, bounds.Min, draw.Src)
		for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
			copy(video.Y[video.YOffset(bounds.Min.X, y):][:w], img.Pix[img.PixOffset(bounds.Min.X, y):])
		}
		for _, source := range []image.Image{img, colour, video} {
			got := vec.NewMatrix(rows, cols)
			Resize(got, source)
			for i := range want {
				if math.Abs(float64(got.Data[i])-want[i]) > 1e-3 {
					t.Fatalf("%T %v: pixel %d is %v, want %v", source, bounds, i, got.Data[i], want[i])
				}
			}
		}
	}
}

func TestResizeWeighsColours(t *testing.T) {
	img, got := image.NewRGBA(image.Rect(0, 0, 1, 1)), vec.NewMatrix(1, 1)
	img.Set(0, 0, color.RGBA{R: 200, G: 90, B: 30, A: 255})
	Resize(got, img)
	if want, _, _ := color.RGBToYCbCr(200, 90, 30); got.Data[0] != float32(want) {
		t.Errorf("grey %v, want %d", got.Data[0], want)
	}
}

func TestApplyMirrorsEdges(t *testing.T) {
	src := vec.Matrix{Rows: 2, Cols: 3, Data: []float32{1, 2, 3, 4, 5, 6}}
	// Ten times the pixel that is up and two to the left, plus the one to the right.
	kernel := vec.Matrix{Rows: 3, Cols: 5, Data: []float32{0: 10, 8: 1, 14: 0}}
	new(Filter).Apply(src, src, kernel)
	if got, want := [6]float32(src.Data), [6]float32{22, 13, 13, 25, 16, 16}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBlurSpreadsBySigma(t *testing.T) {
	m := vec.NewMatrix(21, 21)
	m.Row(10)[10] = 1
	new(Filter).Blur(m, m, Gaussian(2))
	var sum, spread float64
	for i, v := range m.Data {
		x, y := float64(i%21-10), float64(i/21-10)
		sum, spread = sum+float64(v), spread+float64(v)*(x*x+y*y)/2
	}
	if math.Abs(sum-1) > 1e-5 || math.Abs(math.Sqrt(spread)-2) > 0.1 {
		t.Errorf("sum %v, deviation %v", sum, math.Sqrt(spread))
	}
}

func BenchmarkResize(b *testing.B) {
	img, dst := randomGrey(image.Rect(0, 0, 480, 480)), vec.NewMatrix(64, 64)
	for b.Loop() {
		Resize(dst, img)
	}
}

func TestAnEmptyImageFiltersToNothing(t *testing.T) {
	var f Filter
	empty := vec.NewMatrix(0, 5)
	if f.Blur(empty, empty, Gaussian(1)); len(f.padded) > 0 {
		t.Error("the filter padded an image that has no pixels")
	}
}
