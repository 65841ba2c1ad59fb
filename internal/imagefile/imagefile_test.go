package imagefile_test

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"keyprint/internal/imagefile"
	"keyprint/internal/testenv"
)

func read(t *testing.T, data []byte) (image.Image, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "picture")
	testenv.Write(t, path, string(data))
	return imagefile.Read(path)
}

func TestOnlyJPEGIsReduced(t *testing.T) {
	var asJPEG, asPNG bytes.Buffer
	large := image.NewGray(image.Rect(0, 0, 1920, 1080))
	testenv.Must(t, jpeg.Encode(&asJPEG, large, nil))
	testenv.Must(t, png.Encode(&asPNG, large))
	for file, want := range map[*bytes.Buffer]image.Point{&asJPEG: {960, 540}, &asPNG: {1920, 1080}} {
		img, err := read(t, file.Bytes())
		testenv.Must(t, err)
		testenv.Equal(t, "size", img.Bounds().Size(), want)
	}
}

func TestBadFiles(t *testing.T) {
	var whole bytes.Buffer
	testenv.Must(t, jpeg.Encode(&whole, image.NewRGBA(image.Rect(0, 0, 640, 480)), nil))
	_, err := read(t, whole.Bytes()[:whole.Len()/2])
	testenv.Says(t, err, "picture is damaged", "cut short")
	_, err = read(t, nil)
	testenv.Says(t, err, "picture is not a JPEG")
	_, err = read(t, []byte("P5 60000 60000 255\n"))
	testenv.Says(t, err, "60000×60000 pixels; the limit is 16 million")
}

func TestWebcamFrameMatchesGoDecoder(t *testing.T) {
	path := testenv.Shared(t, "data", "face-nuaa-live", "0001", "01.jpg")
	got, err := imagefile.Read(path)
	testenv.Must(t, err)
	f, err := os.Open(path)
	testenv.Must(t, err)
	defer f.Close()
	want, err := jpeg.Decode(f)
	testenv.Must(t, err)
	testenv.Equal(t, "bounds", got.Bounds(), want.Bounds())
	for y := range want.Bounds().Dy() {
		for x := range want.Bounds().Dx() {
			a, b := got.(*image.YCbCr).YCbCrAt(x, y), want.(*image.YCbCr).YCbCrAt(x, y)
			for _, d := range []int{int(a.Y) - int(b.Y), int(a.Cb) - int(b.Cb), int(a.Cr) - int(b.Cr)} {
				if d < -2 || d > 2 {
					t.Fatalf("at %d,%d: got %v, want %v", x, y, a, b)
				}
			}
		}
	}
}
