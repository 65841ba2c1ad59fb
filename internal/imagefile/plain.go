package imagefile

import (
	"errors"
	"image"
	"image/color"
	"math/bits"

	"keyprint/sensors"
)

// plain returns an opaque picture of 8 bits, which is grey if it shows no
// colour, so that the way it was saved changes nothing later. It wipes img.
func plain(img image.Image) (image.Image, error) {
	if _, done := img.(*image.Gray); done {
		return img, nil
	}
	defer sensors.Frame{Image: img}.Wipe()
	var used uint16
	var first *color.NRGBA64
	grey, widened, blank, opaque := true, true, true, true
	each(img, func(_ int, c color.NRGBA64) {
		if first == nil {
			first = new(c)
		}
		used |= c.R | c.G | c.B
		grey = grey && c.R == c.G && c.G == c.B
		widened = widened && c.R%0x101 == 0 && c.G%0x101 == 0 && c.B%0x101 == 0
		blank = blank && c.R == first.R && c.G == first.G && c.B == first.B
		opaque = opaque && c.A == 0xffff
	})
	if blank && !opaque {
		return nil, errors.New("shows nothing but transparency: save it on a plain background")
	}
	// Cameras store 8, 10, 12 or 14 bits in 16 and do not say so. Levels that were widened from 8 bits are merely dark.
	shift := 8
	if !widened {
		shift = max((bits.Len16(used)+1)&^1, 8) - 8
	}
	if grey {
		out := image.NewGray(img.Bounds())
		each(img, func(i int, c color.NRGBA64) { out.Pix[i] = uint8(c.R >> shift) })
		return out, nil
	}
	out := image.NewRGBA(img.Bounds())
	each(img, func(i int, c color.NRGBA64) {
		p := out.Pix[4*i:][:4]
		p[0], p[1], p[2], p[3] = uint8(c.R>>shift), uint8(c.G>>shift), uint8(c.B>>shift), 0xff
	})
	return out, nil
}

// each visits the pixels row by row. Transparency dims none, but one that is wholly transparent is black.
func each(img image.Image, visit func(i int, c color.NRGBA64)) {
	bounds, i := img.Bounds(), 0
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x, i = x+1, i+1 {
			c := straight(img, x, y)
			if c.A == 0 {
				c = color.NRGBA64{}
			}
			visit(i, c)
		}
	}
}

func straight(img image.Image, x, y int) color.NRGBA64 {
	// Most pixels are opaque, and this way to them allocates nothing.
	if fast, ok := img.(image.RGBA64Image); ok {
		if c := fast.RGBA64At(x, y); c.A == 0xffff || c.A == 0 {
			return color.NRGBA64(c)
		}
	}
	if c, ok := img.At(x, y).(color.NRGBA); ok { // the model would round it
		return color.NRGBA64{uint16(c.R) * 0x101, uint16(c.G) * 0x101, uint16(c.B) * 0x101, uint16(c.A) * 0x101}
	}
	return color.NRGBA64Model.Convert(img.At(x, y)).(color.NRGBA64)
}
