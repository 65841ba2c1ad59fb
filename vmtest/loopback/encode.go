package loopback

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"

	"keyprint/sensors/pixels"
)

// Formats lists what Encode makes. Y10 and Y12 are left out because
// v4l2loopback 0.12 sizes their rows as if the bits were packed.
var Formats = []pixels.Format{pixels.YUYV, pixels.NV12, pixels.MJPEG, pixels.JPEG, pixels.Grey, pixels.Grey16}

// Encode returns a picture of even width and height as a camera sends it: YUYV
// and NV12 in limited range, MJPEG with no Huffman tables, and Grey16 with
// only ten of its bits in use.
func Encode(img image.Image, format pixels.Format) ([]byte, error) {
	r := img.Bounds()
	at := func(x, y int) color.YCbCr { return color.YCbCrModel.Convert(img.At(x, y)).(color.YCbCr) }
	luma := func(v uint8) byte { return byte((int(v)*219+127)/255 + 16) }
	chroma := func(v uint8) byte { return byte((int(v)*224+127)/255 + 16) }
	var out, colours []byte
	var put func(c color.YCbCr, evenX, evenY bool)
	switch format {
	case pixels.JPEG, pixels.MJPEG:
		var b bytes.Buffer
		if err := jpeg.Encode(&b, img, &jpeg.Options{Quality: 95}); err != nil || format == pixels.JPEG {
			return b.Bytes(), err
		}
		return withoutHuffmanTables(b.Bytes()), nil
	case pixels.YUYV:
		put = func(c color.YCbCr, evenX, _ bool) {
			if evenX {
				c.Cr = c.Cb
			}
			out = append(out, luma(c.Y), chroma(c.Cr))
		}
	case pixels.NV12:
		put = func(c color.YCbCr, evenX, evenY bool) {
			out = append(out, luma(c.Y))
			if evenX && evenY {
				colours = append(colours, chroma(c.Cb), chroma(c.Cr))
			}
		}
	case pixels.Grey:
		put = func(c color.YCbCr, _, _ bool) { out = append(out, c.Y) }
	case pixels.Grey16:
		put = func(c color.YCbCr, _, _ bool) { out = binary.LittleEndian.AppendUint16(out, uint16(c.Y)<<2) }
	default:
		return nil, fmt.Errorf("cannot encode %v: choose from %v", format, Formats)
	}
	for y := range r.Dy() {
		for x := range r.Dx() {
			put(at(r.Min.X+x, r.Min.Y+y), x%2 == 0, y%2 == 0)
		}
	}
	return append(out, colours...), nil
}

// Go's encoder writes the standard tables, in one segment.
func withoutHuffmanTables(data []byte) []byte {
	at := bytes.Index(data, []byte{0xff, 0xc4})
	return append(data[:at], data[at+2+int(binary.BigEndian.Uint16(data[at+2:])):]...)
}
