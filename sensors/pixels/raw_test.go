package pixels_test

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/pixels"
)

func decode(tb testing.TB, d *pixels.Decoder, l pixels.Layout, data []byte) image.Image {
	tb.Helper()
	img, err := d.Decode(l, data)
	testenv.Must(tb, err)
	return img
}

func TestRawFormats(t *testing.T) {
	const pad = 0xee
	ycc := func(y, cb, cr uint8) color.Color { return color.YCbCr{Y: y, Cb: cb, Cr: cr} }
	yuyv := []byte{16, 16, 235, 240, pad, pad, 0, 128, 126, 128}
	for name, c := range map[string]struct {
		layout pixels.Layout
		data   []byte
		want   []color.Color
	}{
		"YUYV": {pixels.Layout{Format: pixels.YUYV, Width: 2, Height: 2, Stride: 6}, yuyv,
			[]color.Color{ycc(0, 1, 255), ycc(255, 1, 255), ycc(0, 128, 128), ycc(128, 128, 128)}},
		"YUYV in full range": {pixels.Layout{Format: pixels.YUYV, Width: 2, Height: 2, Stride: 6, FullRange: true}, yuyv,
			[]color.Color{ycc(16, 16, 240), ycc(235, 16, 240), ycc(0, 128, 128), ycc(126, 128, 128)}},
		"NV12": {pixels.Layout{Format: pixels.NV12, Width: 2, Height: 2, Stride: 3}, []byte{16, 235, pad, 126, 255, pad, 128, 240},
			[]color.Color{ycc(0, 128, 255), ycc(255, 128, 255), ycc(128, 128, 255), ycc(255, 128, 255)}},
		"NV12 of odd size": {pixels.Layout{Format: pixels.NV12, Width: 1, Height: 3, FullRange: true}, []byte{1, pad, 2, pad, 3, pad, 4, 5, 6, 7},
			[]color.Color{ycc(1, 4, 5), ycc(2, 4, 5), ycc(3, 6, 7)}},
		"GREY": {pixels.Layout{Format: pixels.Grey, Width: 1, Height: 2, Stride: 2}, []byte{7, pad, 9},
			[]color.Color{color.Gray{Y: 7}, color.Gray{Y: 9}}},
		"Y10": {pixels.Layout{Format: pixels.Grey10, Width: 1, Height: 2, Stride: 3}, []byte{0, 2, pad, 0xff, 0xff},
			[]color.Color{color.Gray{Y: 128}, color.Gray{Y: 255}}},
		"Y12": {pixels.Layout{Format: pixels.Grey12, Width: 1, Height: 1}, []byte{0, 2}, []color.Color{color.Gray{Y: 32}}},
	} {
		t.Run(name, func(t *testing.T) {
			var d pixels.Decoder
			img := decode(t, &d, c.layout, c.data)
			testenv.Equal(t, "bounds", img.Bounds(), image.Rect(0, 0, c.layout.Width, c.layout.Height))
			for i, want := range c.want {
				testenv.Equal(t, fmt.Sprint("pixel ", i), img.At(i%c.layout.Width, i/c.layout.Width), want)
			}
			_, err := d.Decode(c.layout, c.data[:len(c.data)-1])
			testenv.Is(t, err, sensors.ErrBadFrame)
			testenv.Says(t, err, "cut short")
		})
	}
}

func TestY16FindsItsDepth(t *testing.T) {
	var d pixels.Decoder
	level := func(v uint16) uint8 {
		return decode(t, &d, pixels.Layout{Format: pixels.Grey16, Width: 1, Height: 1}, binary.LittleEndian.AppendUint16(nil, v)).(*image.Gray).Pix[0]
	}
	for _, shift := range []int{2, 4, 8} {
		testenv.Equal(t, "a lit frame", level(200<<shift), 200)
		testenv.Equal(t, "a dark frame after it", level(10<<shift), 10)
		testenv.Equal(t, "step", d.Step(), 1<<shift)
	}
}

func TestBadLayouts(t *testing.T) {
	for says, l := range map[string]pixels.Layout{
		"limit is 16 million": {Format: pixels.Grey, Width: math.MaxInt32, Height: math.MaxInt32},
		"0×0":                 {Format: pixels.Grey},
		"cannot hold":         {Format: pixels.YUYV, Width: 4, Height: 1, Stride: 4},
		"cut short":           {Format: pixels.Grey, Width: 1, Height: 3, Stride: math.MaxInt},
		"not supported":       {Format: 'H' | '2'<<8 | '6'<<16 | '4'<<24, Width: 1, Height: 1},
	} {
		_, err := new(pixels.Decoder).Decode(l, make([]byte, 64))
		testenv.Is(t, err, sensors.ErrBadFrame)
		testenv.Says(t, err, says)
	}
}

func TestMemoryIsReusedAndWiped(t *testing.T) {
	var d pixels.Decoder
	grey := func(data ...byte) []byte {
		return decode(t, &d, pixels.Layout{Format: pixels.Grey, Width: len(data), Height: 1}, data).(*image.Gray).Pix
	}
	outgrown, large, small := grey(1), grey(1, 2, 3), grey(4)
	testenv.Equal(t, "same memory", &small[0], &large[0])
	d.Wipe()
	testenv.Equal(t, "brightest pixel left", slices.Max(slices.Concat(outgrown, large)), 0)
}

func BenchmarkRaw(b *testing.B) {
	data := make([]byte, 2*1280*720)
	for _, format := range []pixels.Format{pixels.YUYV, pixels.NV12, pixels.Grey, pixels.Grey16} {
		b.Run(format.String(), func(b *testing.B) {
			var d pixels.Decoder
			for b.Loop() {
				decode(b, &d, pixels.Layout{Format: format, Width: 1280, Height: 720}, data)
			}
		})
	}
}
