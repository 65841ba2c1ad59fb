package imagefile_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/image/tiff"

	"keyprint/internal/imagefile"
	"keyprint/internal/testenv"
)

// ramp starts with a level that is also a space in ASCII, and ends at top.
func ramp(top int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, 9, 5))
	for i := range img.Pix {
		img.Pix[i] = uint8(' ' + i*(top-' ')/(len(img.Pix)-1))
	}
	return img
}

func TestEveryFormGivesTheSamePixels(t *testing.T) {
	want := ramp(255)
	for name, data := range testenv.ImageForms(t, want) {
		t.Run(name, func(t *testing.T) {
			img, err := read(t, data)
			testenv.Must(t, err)
			got, grey := img.(*image.Gray)
			testenv.Equal(t, "grey", grey, true)
			testenv.Equal(t, "pixels", got.Rect.String()+string(got.Pix), want.Rect.String()+string(want.Pix))
		})
	}
}

func TestADarkPictureStaysDark(t *testing.T) {
	want := ramp(60)
	forms := testenv.ImageForms(t, want)
	for _, name := range []string{"16.png", "16.pgm", "top-1023.pgm", "palette.png"} {
		img, err := read(t, forms[name])
		testenv.Must(t, err)
		testenv.Equal(t, name, string(img.(*image.Gray).Pix), string(want.Pix))
	}
}

func TestColourIsKept(t *testing.T) {
	for _, data := range []string{"P6 1 1 255\n\n\x80\xff", "P3 1 1 255 10 128 255", "P6 1 1 65535\n\x00\xa0\x08\x00\x0f\xf0"} {
		img, err := read(t, []byte(data))
		testenv.Must(t, err)
		testenv.Equal(t, data, img.At(0, 0), color.Color(color.RGBA{10, 128, 255, 255}))
	}
}

func TestOddFilesNameTheirFault(t *testing.T) {
	var ink bytes.Buffer
	testenv.Must(t, png.Encode(&ink, &image.Alpha{Pix: []byte{0, 0}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}))
	for data, says := range map[string]string{
		"P5 2 2 0\nabcd": "highest level is 0", "P2 2 2 255\n1 2 3": "unexpected EOF", "P5 2 2 255\nabc": "unexpected EOF",
		"P2 1 1 255\n-1": "where a number belongs", ink.String(): "nothing but transparency",
	} {
		_, err := read(t, []byte(data))
		testenv.Says(t, err, "picture ", says)
	}
	pipe := filepath.Join(t.TempDir(), "pipe.png")
	testenv.Must(t, syscall.Mkfifo(pipe, 0o600))
	_, err := imagefile.Read(pipe)
	testenv.Says(t, err, "is not a file")
}

func TestBombsAreRefusedBeforeTheyTakeMemory(t *testing.T) {
	forms := testenv.ImageForms(t, ramp(255))
	asPNG, asBMP := forms["16.png"], forms["grey.bmp"]
	copy(asPNG[16:], "\x00\x00\xea\x60\x00\x00\xea\x60")
	binary.BigEndian.PutUint32(asPNG[29:], crc32.ChecksumIEEE(asPNG[12:29]))
	copy(asBMP[18:], "\x60\xea\x00\x00\x60\xea\x00\x00")
	var asTIFF bytes.Buffer // a true one: 25 million pixels in a few kilobytes
	testenv.Must(t, tiff.Encode(&asTIFF, image.NewGray(image.Rect(0, 0, 5000, 5000)), &tiff.Options{Compression: tiff.Deflate}))
	long := filepath.Join(t.TempDir(), "long.tif")
	testenv.Write(t, long, "II*\x00\x00\x00\x00\x30")
	testenv.Must(t, os.Truncate(long, 1<<30))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, data := range [][]byte{asPNG, asBMP, asTIFF.Bytes(), []byte("P6 60000 60000 65535\n")} {
		_, err := read(t, data)
		testenv.Says(t, err, "the limit is 16 million")
	}
	_, err := imagefile.Read(long)
	testenv.Says(t, err, "over the limit of 129 MiB")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4<<20 {
		t.Fatalf("refusing took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func FuzzRead(f *testing.F) {
	for _, data := range testenv.ImageForms(f, ramp(255)) {
		f.Add(data)
	}
	path := filepath.Join(f.TempDir(), "picture")
	f.Fuzz(func(t *testing.T, data []byte) {
		testenv.Must(t, os.WriteFile(path, data, 0o600))
		img, err := imagefile.Read(path)
		if err != nil {
			testenv.Says(t, err, path)
			return
		}
		r := img.Bounds()
		testenv.Equal(t, "size within limits", !r.Empty() && r.Dx()*r.Dy() <= imagefile.MaxPixels, true)
		img.At(r.Max.X-1, r.Max.Y-1) // panics if a plane is short
	})
}
