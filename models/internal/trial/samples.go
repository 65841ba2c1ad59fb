package trial

import (
	"errors"
	"image"
	"io"
	"os"
	"path/filepath"

	"keyprint/internal/imagefile"
	"keyprint/models"
	"keyprint/protect"
	"keyprint/protect/softbch"
)

// Images reads each file of a folder, in order of name.
func Images(folder string) ([]image.Image, error) {
	files, err := os.ReadDir(folder)
	images := make([]image.Image, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		images[i], err = imagefile.Read(filepath.Join(folder, files[i].Name()))
	}
	return images, err
}

// Samples returns those of a folder's images that give no hint.
func Samples(model models.Extractor, folder string) (samples []*models.Sample, err error) {
	images, err := Images(folder)
	if err != nil {
		return nil, err
	}
	for _, img := range images {
		if sample, err := model.Extract(img); err == nil {
			samples = append(samples, sample)
		} else if !IsHint(err) {
			return nil, err
		}
	}
	return samples, nil
}

// IsHint tells a refused image or enrolment from a fault.
func IsHint(err error) bool {
	_, ok := errors.AsType[*models.Hint](err)
	return ok
}

// Stored returns the samples' template as the default scheme's helper data gives it back.
func Stored(model models.Model, samples []*models.Sample, random io.Reader) ([]float32, error) {
	template, err := model.Template(samples)
	if err != nil {
		return nil, err
	}
	helper, message, err := softbch.Scheme{}.Bind(template, model.Card().MessageBits, random)
	if err != nil {
		return nil, err
	}
	lock, err := softbch.Scheme{}.Parse(helper)
	if err != nil {
		return nil, err
	}
	return lock.(protect.Search).Template(message), nil
}

// Reaching counts the scores that a threshold accepts.
func Reaching(scores []float32, threshold float32) (count int) {
	for _, score := range scores {
		if score >= threshold {
			count++
		}
	}
	return count
}
