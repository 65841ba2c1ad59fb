// Package trial is what the models' fitting programs share: samples from the data
// sets, scores under a scheme, and the files that they write. It never runs at login.
package trial

import (
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"keyprint/internal/imagefile"
)

// People are dealt into thirds by their number, as for the palm model. The third with remainder 0 stays unseen.
const (
	ForStatistics = 1
	ForTail       = 2
)

// A Palm is one hand's images.
type Palm struct {
	Person       int
	Enrol, Probe []image.Image
}

// Read returns the palms of those thirds. A folder is named like 007-l for
// person 7, or 013 and 014 for that person's two hands.
func Read(dir string, thirds ...int) ([]Palm, error) {
	folders, _ := filepath.Glob(filepath.Join(dir, "[0-9]*")) // none is reported below
	var palms []Palm
	for _, folder := range folders {
		number, _, sided := strings.Cut(filepath.Base(folder), "-")
		person, err := strconv.Atoi(number)
		if !sided {
			person = (person + 1) / 2
		}
		files, _ := filepath.Glob(filepath.Join(folder, "*.jpg"))
		if err != nil || !slices.Contains(thirds, person%3) || len(files) < 4 {
			continue
		}
		enrol, probe := files[:3], files[3:]
		if second, _ := filepath.Glob(filepath.Join(folder, "s2-*.jpg")); second != nil {
			enrol, probe = files[:min(5, len(files)-len(second))], second[:min(5, len(second))]
		}
		var images []image.Image
		for _, file := range slices.Concat(enrol, probe) {
			img, err := imagefile.Read(file)
			if err != nil {
				return nil, err
			}
			images = append(images, img)
		}
		palms = append(palms, Palm{person, images[:len(enrol)], images[len(enrol):]})
	}
	if palms == nil {
		return nil, fmt.Errorf("%s has no numbered folders of JPEG images", dir)
	}
	return palms, nil
}
