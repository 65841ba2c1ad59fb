package main

import (
	"fmt"
	"image"
	"path/filepath"

	"keyprint/models/internal/trial"
)

// A set is some eyes from one sensor, each with its images.
type set struct {
	name string
	eyes [][]image.Image
}

// readSets keeps a person's two eyes together. Their folders start with the person's number.
func readSets(data string) (fitted, unseen []set, err error) {
	for _, name := range []string{"iris-mmu1", "iris-mmu2"} {
		halves := [2]set{{name: name + ", unseen"}, {name: name + ", fitted"}}
		folders, _ := filepath.Glob(filepath.Join(data, name, "*-*"))
		if len(folders) == 0 {
			return nil, nil, fmt.Errorf("%s holds no eyes", filepath.Join(data, name))
		}
		for _, folder := range folders {
			var person uint
			if _, err := fmt.Sscanf(filepath.Base(folder), "%d-", &person); err != nil {
				return nil, nil, fmt.Errorf("%s does not start with a person's number", folder)
			}
			images, err := trial.Images(folder)
			if err != nil {
				return nil, nil, err
			}
			halves[person%2].eyes = append(halves[person%2].eyes, images)
		}
		unseen, fitted = append(unseen, halves[0]), append(fitted, halves[1])
	}
	return fitted, unseen, nil
}
