package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/models"
	"keyprint/sensors"
)

// A set is folders of subjects. Only those whom the whitening did not see get records.
type set struct {
	trait, folders string
	unseen         func(person, folder int) bool
}

var sets = []set{
	{pipeline.Face, "face-lfw", func(int, int) bool { return true }}, // those whom it saw have one image
	{pipeline.Face, "face-nuaa-live", func(person, _ int) bool { return person%4 == 3 }},
	{pipeline.Palm, "palm-tongji", func(person, _ int) bool { return person%3 != 1 }},
	{pipeline.Palm, "palm-iitd", func(person, _ int) bool { return person%3 != 1 }},
	{pipeline.Vein, "vein-polyu", func(int, int) bool { return true }},
	{pipeline.Iris, "iris-mmu*", func(person, _ int) bool { return person%2 == 0 }},
	{pipeline.Finger, "finger-*", func(_, folder int) bool { return folder%2 == 1 }},
}

// enrolled is how many samples make a record.
const enrolled = 5

// A subject is one face, palm, finger or eye. A person may be several.
type subject struct {
	person  int
	unseen  bool
	samples pipeline.Samples
}

// sittings returns the samples of two enrolments.
func (s subject) sittings() (first, second pipeline.Samples) {
	n := min(enrolled, len(s.samples)-2)
	return s.samples[:n], s.samples[n:]
}

// read takes the first and last images of each subject, which are of different sessions if any are.
func (s set) read(data string, trait *pipeline.Trait) (all []subject, err error) {
	folders, _ := filepath.Glob(filepath.Join(data, s.folders, "*")) // the pattern is well formed
	for i, folder := range folders {
		number, _, _ := strings.Cut(filepath.Base(folder), "-")
		person, err := strconv.Atoi(strings.TrimLeft(number, "px"))
		switch {
		case err != nil:
			continue
		case s.folders == "palm-tongji":
			person = (person + 1) / 2
		case number[0] == 'x':
			person = -1 - person
		}
		files, _ := filepath.Glob(filepath.Join(folder, "*"))
		if len(files) > 2*enrolled {
			files = slices.Delete(files, enrolled, len(files)-enrolled)
		}
		one := subject{person: person, unseen: s.unseen(person, i)}
		for _, file := range files {
			img, err := imagefile.Read(file)
			if err != nil {
				return nil, err
			}
			sample, err := trait.Extract(sensors.Frame{Image: img})
			if _, hint := errors.AsType[*models.Hint](err); err != nil && !hint {
				return nil, err
			}
			if err == nil {
				one.samples = append(one.samples, sample)
			}
		}
		if len(one.samples) > 0 {
			all = append(all, one)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no set %s", data, s.folders)
	}
	return all, nil
}
