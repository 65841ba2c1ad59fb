// Package imagefile reads image files for the sandbox's feed and for
// evaluation, and refuses oversized ones before decoding them.
package imagefile

import (
	"fmt"
	"image"
	_ "image/png" // registers the format
	"io"
	"os"

	_ "github.com/kovidgoyal/imaging/netpbm" // registers PGM and PPM
	_ "golang.org/x/image/bmp"               // registers the format
	_ "golang.org/x/image/tiff"              // registers the format

	"keyprint/sensors/pixels"
)

// MaxPixels is the largest image that Read decodes: a 4K frame, twice over.
const MaxPixels = pixels.MaxPixels

// Read decodes a JPEG, PNG, BMP, TIFF, PGM or PPM file. Errors name the file.
// JPEG is decoded as a camera's is, so a large one is reduced: see pixels.MinSide.
func Read(path string) (image.Image, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var start [2]byte
	if n, _ := f.ReadAt(start[:], 0); pixels.IsJPEG(start[:n]) {
		return readJPEG(f)
	}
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

func readJPEG(f *os.File) (image.Image, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	// One byte over the limit is enough for the decoder to refuse it.
	data := make([]byte, min(info.Size(), pixels.MaxJPEGBytes+1))
	defer clear(data)
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.Name(), err)
	}
	img, err := pixels.DecodeJPEG(data)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged or unsupported: %w", f.Name(), err)
	}
	return img, nil
}
