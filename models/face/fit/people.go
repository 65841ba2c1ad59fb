package main

import (
	"os"
	"path/filepath"
	"strconv"

	"keyprint/models"
	"keyprint/models/internal/trial"
)

// A part is what a person's pictures are used for.
type part int

const (
	unseen part = iota
	forTail
	forWhitening
)

// partOf deals out folders by number. LFW's people with many pictures, p*, are
// too few to whiten on and are needed for templates. NUAA's names are all digits.
func partOf(name string) part {
	number, err := strconv.Atoi(name[1:])
	switch {
	case err == nil && name[0] == 'p':
		return part(number / 2 % 2)
	case err == nil && name[0] == 'x':
		return min(part(number/5%8), forWhitening)
	case err == nil && number%4 == 1:
		return forWhitening
	}
	return unseen
}

// A person holds the samples of one folder's usable pictures, in order.
type person []*models.Sample

func readPeople(model models.Model, dir string, wanted part) ([]person, error) {
	folders, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var people []person
	for _, folder := range folders {
		if !folder.IsDir() || partOf(folder.Name()) != wanted {
			continue
		}
		p, err := trial.Samples(model, filepath.Join(dir, folder.Name()))
		if err != nil {
			return nil, err
		}
		if len(p) > 0 {
			people = append(people, p)
		}
	}
	return people, nil
}
