package testenv

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// ImageForms saves a picture in each lossless way that people and cameras do, by file name.
func ImageForms(tb testing.TB, grey *image.Gray) map[string][]byte {
	redraw := func(dst draw.Image, shade func(uint8) color.Color) image.Image {
		for i, v := range grey.Pix {
			dst.Set(i%grey.Stride, i/grey.Stride, shade(v))
		}
		return dst
	}
	same := func(v uint8) color.Color { return color.Gray{v} }
	deep := func(bits int) image.Image {
		return redraw(image.NewGray16(grey.Rect), func(v uint8) color.Color { return color.Gray16{uint16(v) * 0x101 >> (16 - bits)} })
	}
	var backwards color.Palette
	for v := range 256 {
		backwards = append(backwards, color.Gray{uint8(255 - v)})
	}
	indexed := image.NewPaletted(grey.Rect, backwards)
	for i, v := range grey.Pix {
		indexed.Pix[i] = 255 - v
	}
	rgb := redraw(image.NewRGBA(grey.Rect), same)
	faded := redraw(image.NewNRGBA(grey.Rect), func(v uint8) color.Color { return color.NRGBA{v, v, v, 100} })

	asTIFF := func(w io.Writer, img image.Image) error {
		return tiff.Encode(w, img, &tiff.Options{Compression: tiff.Deflate})
	}
	saved := func(encode func(io.Writer, image.Image) error, img image.Image) []byte {
		var file bytes.Buffer
		Must(tb, encode(&file, img))
		return file.Bytes()
	}
	netpbm := func(header string, pixel func([]byte, uint8) []byte) []byte {
		file := fmt.Appendf(nil, header, grey.Rect.Dx(), grey.Rect.Dy())
		for _, v := range grey.Pix {
			file = pixel(file, v)
		}
		return file
	}
	one := func(b []byte, v uint8) []byte { return append(b, v) }
	return map[string][]byte{
		"grey.png": saved(png.Encode, grey), "rgb.PNG": saved(png.Encode, rgb), "palette.png": saved(png.Encode, indexed), "alpha.png": saved(png.Encode, faded),
		"16.png": saved(png.Encode, deep(16)), "12.png": saved(png.Encode, deep(12)), "10.png": saved(png.Encode, deep(10)), "8.png": saved(png.Encode, deep(8)),
		"48.png":   saved(png.Encode, redraw(image.NewRGBA64(grey.Rect), same)),
		"grey.bmp": saved(bmp.Encode, grey), "rgb.BMP": saved(bmp.Encode, rgb), "palette.bmp": saved(bmp.Encode, indexed),
		"grey.tif": saved(asTIFF, grey), "12.tiff": saved(asTIFF, deep(12)), "palette.tif": saved(asTIFF, indexed), "alpha.tif": saved(asTIFF, faded),
		"one-line.pgm": netpbm("P5 %d %d 255 ", one),
		"windows.pgm":  netpbm("P5\r\n# a comment\r\n%d %d\r\n255\r\n", one),
		"text.pgm":     netpbm("P2\n%d %d # a comment\n255\n", func(b []byte, v uint8) []byte { return fmt.Appendln(b, v) }),
		"16.pgm":       netpbm("P5\n%d %d\n65535\n", func(b []byte, v uint8) []byte { return append(b, v, v) }),
		"top-1023.pgm": netpbm("P5\n%d %d\n1023\n", func(b []byte, v uint8) []byte { return binary.BigEndian.AppendUint16(b, uint16(v)*0x101>>6) }),
		"rgb.ppm":      netpbm("P6\n%d %d\n255\n", func(b []byte, v uint8) []byte { return append(b, v, v, v) }),
	}
}
