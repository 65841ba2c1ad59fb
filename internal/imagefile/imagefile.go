// Package imagefile reads image files for the sandbox's feed and for
// evaluation, and refuses oversized ones before decoding them.
package imagefile

import (
	"fmt"
	"image"
	_ "image/png" // registers the format
	"io"
	"os"
	"syscall"

	_ "golang.org/x/image/bmp"  // registers the format
	_ "golang.org/x/image/tiff" // registers the format

	"keyprint/sensors/pixels"
)

const (
	// MaxPixels is the largest image that Read decodes: a 4K frame, twice over.
	MaxPixels = pixels.MaxPixels
	// maxBytes holds that many pixels of four 16-bit channels, and a header.
	maxBytes = 8*MaxPixels + 1<<20

	undecodable = "%s is damaged or unsupported: %w"
)

// Read decodes a JPEG, PNG, BMP, TIFF, PGM or PPM file, to 8 bits. Errors name the file.
// JPEG is decoded as a camera's is, so a large one is reduced: see pixels.MinSide.
func Read(path string) (image.Image, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a pipe would hang
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxBytes>>20)
	}
	var start [2]byte
	if n, _ := f.ReadAt(start[:], 0); pixels.IsJPEG(start[:n]) {
		return readJPEG(f, info.Size())
	}
	size, format, err := image.DecodeConfig(f)
	if format == "" {
		return nil, fmt.Errorf("%s is not a JPEG, PNG, BMP, TIFF or PGM image: %w", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf(undecodable, path, err)
	}
	if size.Width < 1 || size.Height < 1 || size.Width > MaxPixels/size.Height {
		return nil, fmt.Errorf("%s is %d×%d pixels; the limit is %d million", path, size.Width, size.Height, MaxPixels/1_000_000)
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	img, _, err := image.Decode(f)
	if err != nil {
		return nil, fmt.Errorf(undecodable, path, err)
	}
	if img, err = plain(img); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return img, nil
}

func readJPEG(f *os.File, size int64) (image.Image, error) {
	// One byte over the limit is enough for the decoder to refuse it.
	data := make([]byte, min(size, pixels.MaxJPEGBytes+1))
	defer clear(data)
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.Name(), err)
	}
	img, err := pixels.DecodeJPEG(data)
	if err != nil {
		return nil, fmt.Errorf(undecodable, f.Name(), err)
	}
	return img, nil
}
