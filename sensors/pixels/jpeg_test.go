package pixels_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"path/filepath"
	"slices"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/pixels"
)

var mjpeg = pixels.Layout{Format: pixels.MJPEG}

// The files in testdata are ramps(67, 45), saved by Pillow.
func ramps(width, height int) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.Set(x, y, color.RGBA{uint8(x * 255 / width), uint8(y * 255 / height), uint8(255 - x*255/width), 255})
		}
	}
	return img
}

func file(tb testing.TB, name string) []byte {
	return testenv.Read(tb, filepath.Join("testdata", name+".jpg"))
}

func encode(tb testing.TB, img image.Image) []byte {
	var b bytes.Buffer
	testenv.Must(tb, jpeg.Encode(&b, img, &jpeg.Options{Quality: 95}))
	return b.Bytes()
}

func same(t *testing.T, got, want image.Image) {
	t.Helper()
	testenv.Equal(t, "bounds", got.Bounds(), want.Bounds())
	for y := range want.Bounds().Dy() {
		for x := range want.Bounds().Dx() {
			a, b := color.RGBAModel.Convert(got.At(x, y)).(color.RGBA), color.RGBAModel.Convert(want.At(x, y)).(color.RGBA)
			for _, d := range []int{int(a.R) - int(b.R), int(a.G) - int(b.G), int(a.B) - int(b.B)} {
				if d < -12 || d > 12 {
					t.Fatalf("at %d,%d: got %v, want %v", x, y, a, b)
				}
			}
		}
	}
}

func find(t *testing.T, data []byte, marker byte) int {
	t.Helper()
	at := bytes.Index(data, []byte{0xff, marker})
	if at < 0 {
		t.Fatalf("there is no marker %x", marker)
	}
	return at
}

func insert(t *testing.T, data []byte, beforeMarker byte, extra []byte) []byte {
	t.Helper()
	at := find(t, data, beforeMarker)
	return slices.Concat(data[:at], extra, data[at:])
}

var junk = bytes.Repeat([]byte{0x11}, 40)

func TestWholeJPEG(t *testing.T) {
	want := ramps(67, 45)
	plain, restarts := encode(t, want), file(t, "422-restarts")
	tables := find(t, plain, 0xc4)
	var d pixels.Decoder
	for name, data := range map[string][]byte{
		"420": plain, "422": restarts, "444": file(t, "444"), "progressive": file(t, "progressive"), "RGB": file(t, "rgb"),
		"no Huffman tables":     slices.Concat(plain[:tables], plain[tables+2+int(binary.BigEndian.Uint16(plain[tables+2:])):]),
		"padding after the end": slices.Concat(plain, make([]byte, 99), junk),
		"bytes before the end":  insert(t, plain, 0xd9, junk),
		"bytes in the header":   insert(t, plain, 0xda, junk),
		"bytes before restarts": insert(t, restarts, 0xd1, junk),
		"fill bytes":            insert(t, plain, 0xd9, []byte{0xff, 0xff}),
		"no end marker":         plain[:len(plain)-2],
	} {
		t.Run(name, func(t *testing.T) { same(t, decode(t, &d, mjpeg, data).(*image.YCbCr), want) })
	}
	grey := image.NewGray(want.Bounds())
	draw.Draw(grey, grey.Rect, want, image.Point{}, draw.Src)
	same(t, decode(t, &d, mjpeg, encode(t, grey)).(*image.Gray), grey)
}

func TestLargeJPEGIsReduced(t *testing.T) {
	for from, to := range map[image.Point]image.Point{
		{1280, 720}: {1280, 720}, {1280, 960}: {640, 480}, {1920, 1080}: {960, 540}, {963, 1001}: {482, 501}, {1925, 1930}: {482, 483},
	} {
		img, err := pixels.DecodeJPEG(encode(t, ramps(from.X, from.Y)))
		testenv.Must(t, err)
		same(t, img, ramps(to.X, to.Y))
	}
}

func TestDamagedJPEG(t *testing.T) {
	plain, restarts, progressive := encode(t, ramps(320, 240)), file(t, "422-restarts"), file(t, "progressive")
	half, end := plain[:len(plain)/2], []byte{0xff, 0xd9}
	huge := bytes.Clone(plain)
	copy(huge[find(t, huge, 0xc0)+5:], []byte{0xea, 0x60, 0xea, 0x60})
	for name, c := range map[string]struct {
		data []byte
		says string
	}{
		"empty":             {nil, "does not start as JPEG"},
		"half":              {half, "cut short"},
		"half, padded":      {slices.Concat(half, make([]byte, 1<<16)), "cut short"},
		"half, ended":       {slices.Concat(half, end), "cut short"},
		"junk, then half":   {slices.Concat(insert(t, half, 0xda, junk), end), "cut short"},
		"cut between scans": {progressive[:bytes.LastIndex(progressive, []byte{0xff, 0xda})], "cut short"},
		"lost packet":       {slices.Concat(restarts[:find(t, restarts, 0xd1)], restarts[find(t, restarts, 0xd2):]), "corrupt"},
		"huge":              {huge, "60000×60000 pixels; the limit"},
		"CMYK":              {file(t, "cmyk"), "CMYK"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := pixels.DecodeJPEG(c.data)
			testenv.Is(t, err, sensors.ErrBadFrame)
			testenv.Says(t, err, c.says)
		})
	}
	for n := range len(restarts) - 4 {
		_, err := pixels.DecodeJPEG(restarts[:n])
		testenv.Is(t, err, sensors.ErrBadFrame)
	}
}

func FuzzFrame(f *testing.F) {
	for _, name := range []string{"444", "422-restarts", "progressive", "rgb", "cmyk"} {
		for i := range pixels.Formats {
			f.Add(uint8(i), int8(7), int8(5), int8(0), file(f, name))
		}
	}
	f.Fuzz(func(t *testing.T, format uint8, width, height, stride int8, data []byte) {
		l := pixels.Layout{Format: pixels.Formats[int(format)%len(pixels.Formats)], Width: int(width), Height: int(height), Stride: int(stride)}
		img, err := new(pixels.Decoder).Decode(l, data)
		if err != nil {
			testenv.Is(t, err, sensors.ErrBadFrame)
			return
		}
		r := img.Bounds()
		testenv.Equal(t, "size within limits", !r.Empty() && r.Dx()*r.Dy() <= pixels.MaxPixels, true)
		img.At(r.Max.X-1, r.Max.Y-1) // panics if a plane is short
	})
}

func BenchmarkJPEG(b *testing.B) {
	for _, size := range []image.Point{{640, 480}, {1280, 720}, {1920, 1080}} {
		b.Run(size.String(), func(b *testing.B) {
			var d pixels.Decoder
			data := encode(b, ramps(size.X, size.Y))
			for b.Loop() {
				decode(b, &d, mjpeg, data)
			}
		})
	}
}
