package picture

import (
	"image"
	"image/color"
)

// Coloured reports whether an image shows colour, which a near-infrared camera's
// does not. A grey picture in a colour format, with a JPEG's noise, shows none.
func Coloured(img image.Image) bool {
	// On a grid of points, more than one in twenty has channels this many levels apart.
	const grid, apart = 24, 12
	bounds, coloured := img.Bounds(), 0
	for i := range grid * grid {
		x, y := (2*(i%grid)+1)*bounds.Dx()/(2*grid), (2*(i/grid)+1)*bounds.Dy()/(2*grid)
		c := color.RGBAModel.Convert(img.At(bounds.Min.X+x, bounds.Min.Y+y)).(color.RGBA)
		if max(c.R, c.G, c.B)-min(c.R, c.G, c.B) > apart {
			coloured++
		}
	}
	return coloured > grid*grid/20
}
