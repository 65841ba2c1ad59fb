// Package imagefile reads image files for the sandbox's feed and for
// evaluation, and refuses oversized ones before decoding them.
package imagefile

import (
	"fmt"
	"image"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"io"
	"os"

	_ "github.com/kovidgoyal/imaging/netpbm" // registers PGM and PPM
	_ "golang.org/x/image/bmp"               // registers the format
	_ "golang.org/x/image/tiff"              // registers the format
)

// MaxPixels is the largest image that Read decodes: a 4K frame, twice over.
const MaxPixels = 4096 * 4096

// Read decodes a JPEG, PNG, BMP, TIFF, PGM or PPM file. Errors name the file.
func Read(path string) (image.Image, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, _, err := image.DecodeConfig(f)
	if err != nil {
		return nil, fmt.Errorf("%s is not a JPEG, PNG, BMP, TIFF or PGM image: %w", path, err)
	}
	if size.Width < 1 || size.Height < 1 || size.Width > MaxPixels/size.Height {
		return nil, fmt.Errorf("%s is %d×%d pixels; the limit is %d million", path, size.Width, size.Height, MaxPixels/1_000_000)
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	img, _, err := image.Decode(f)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return img, nil
}
