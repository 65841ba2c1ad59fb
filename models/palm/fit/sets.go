package main

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"keyprint/models/internal/trial"
)

// A third is a person's number modulo 3, so both hands fall in the same one.
type third int

const (
	unseen third = iota
	forWhitening
	forTail
)

type subject struct {
	name   string
	person int
	images []image.Image
}

func (s subject) third() third { return third(s.person % 3) }

type set struct {
	name          string
	handsInTurn   bool // folders are numbered by hand, two to a person
	mirrored      bool // one hand of each person is mirrored to look like the other
	enrol, probes int  // how many images are enrolled, and the index of the first probe
	subjects      []subject
}

func (s set) only(t third) set {
	all := s.subjects
	s.subjects = nil
	for _, subject := range all {
		if subject.third() == t {
			s.subjects = append(s.subjects, subject)
		}
	}
	return s
}

// turned stands in for a sensor that is mounted on its side.
func (s set) turned() set {
	s.subjects = slices.Clone(s.subjects)
	for i, subject := range s.subjects {
		s.subjects[i].images = nil
		for _, img := range subject.images {
			b := img.Bounds()
			quarter := image.NewGray(image.Rect(0, 0, b.Dy(), b.Dx()))
			for y := range b.Dx() {
				for x := range b.Dy() {
					quarter.Set(x, y, img.At(b.Max.X-1-y, b.Min.Y+x))
				}
			}
			s.subjects[i].images = append(s.subjects[i].images, quarter)
		}
	}
	return s
}

func readSets(dir string) ([]set, error) {
	sets := []set{
		{name: "palm-tongji", handsInTurn: true, enrol: 5, probes: 10},
		{name: "palm-iitd", mirrored: true, enrol: 3, probes: 3},
	}
	for i := range sets {
		if err := sets[i].read(filepath.Join(dir, sets[i].name)); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func (s *set) read(dir string) error {
	folders, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		path := filepath.Join(dir, folder.Name())
		number, _, _ := strings.Cut(folder.Name(), "-")
		next := subject{name: folder.Name()}
		if next.person, err = strconv.Atoi(number); err != nil {
			return fmt.Errorf("%s is not named by a subject's number", path)
		}
		if s.handsInTurn {
			next.person = (next.person + 1) / 2
		}
		if next.images, err = trial.Images(path); err != nil {
			return err
		}
		if len(next.images) <= s.probes {
			return fmt.Errorf("%s has %d images, and needs more than %d", path, len(next.images), s.probes)
		}
		s.subjects = append(s.subjects, next)
	}
	return nil
}
