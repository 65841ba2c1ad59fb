package face

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"path/filepath"
	"testing"

	"golang.org/x/image/draw"

	"keyprint/internal/imagefile"
	"keyprint/internal/testenv"
	"keyprint/models"
)

func open(tb testing.TB) *model {
	tb.Helper()
	m, err := Open(testenv.Models(tb))
	testenv.Must(tb, err)
	tb.Cleanup(func() { testenv.Must(tb, m.(*model).Close()) })
	return m.(*model)
}

// pictures reads those of a set's files that match a pattern such as "*/01.jpg".
func pictures(tb testing.TB, set, pattern string) []image.Image {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(tb, "data", set), pattern))
	testenv.Must(tb, err)
	if len(paths) == 0 {
		tb.Fatalf("%s has no %s", set, pattern)
	}
	frames := make([]image.Image, len(paths))
	for i, path := range paths {
		frames[i], err = imagefile.Read(path)
		testenv.Must(tb, err)
	}
	return frames
}

func extract(tb testing.TB, m *model, frame image.Image) *models.Sample {
	tb.Helper()
	sample, err := m.Extract(frame)
	testenv.Must(tb, err)
	return sample
}

// codeOf returns a hint's code, or nothing if there was no error.
func codeOf(tb testing.TB, err error) string {
	tb.Helper()
	if hint, ok := errors.AsType[*models.Hint](err); ok {
		return hint.Code
	}
	testenv.Must(tb, err)
	return ""
}

func flat(width, height int, level uint8) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(color.Gray{Y: level}), image.Point{}, draw.Src)
	return img
}

func copyOf(frame image.Image) *image.RGBA {
	img := image.NewRGBA(frame.Bounds())
	draw.Draw(img, img.Rect, frame, img.Rect.Min, draw.Src)
	return img
}

// paste scales a part of src onto a part of dst, and returns dst.
func paste(dst *image.RGBA, to image.Rectangle, src image.Image, from image.Rectangle) *image.RGBA {
	draw.ApproxBiLinear.Scale(dst, to, src, from, draw.Src, nil)
	return dst
}

func resized(frame image.Image, width, height int) *image.RGBA {
	return paste(flat(width, height, 0), image.Rect(0, 0, width, height), frame, frame.Bounds())
}

func compressed(tb testing.TB, frame image.Image, quality int) image.Image {
	tb.Helper()
	var file bytes.Buffer
	testenv.Must(tb, jpeg.Encode(&file, frame, &jpeg.Options{Quality: quality}))
	img, err := jpeg.Decode(&file)
	testenv.Must(tb, err)
	return img
}

// tinted returns the frame's grey levels times a gain for red, green and blue.
func tinted(frame image.Image, gains [3]float32) *image.RGBA {
	img := copyOf(frame)
	for i := 0; i < len(img.Pix); i += 4 {
		p := img.Pix[i : i+3]
		grey := 0.299*float32(p[0]) + 0.587*float32(p[1]) + 0.114*float32(p[2])
		for c, gain := range gains {
			p[c] = uint8(min(gain*grey, 255))
		}
	}
	return img
}

// holdingUp pastes the head in photo into frame. Its face is size times as wide
// as the holder's, and its centre is x and y of the holder's face widths away.
func holdingUp(frame image.Image, holder box, photo image.Image, face box, x, y, size float32) (scene *image.RGBA, held box) {
	held = face.scaled(size * holder.width / face.width)
	held.centre.X, held.centre.Y = holder.centre.X+x*holder.width, holder.centre.Y+y*holder.width
	return paste(copyOf(frame), held.scaled(1.3).rectangle(), photo, face.scaled(1.3).rectangle()), held
}

func letterboxed(frame image.Image) image.Image {
	return paste(flat(1920, 1080, 0), image.Rect(240, 0, 1680, 1080), frame, frame.Bounds())
}

func extractAll(tb testing.TB, m *model, frames []image.Image) []*models.Sample {
	tb.Helper()
	samples := make([]*models.Sample, len(frames))
	for i, frame := range frames {
		samples[i] = extract(tb, m, frame)
	}
	return samples
}
