package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// imageExtensions are those of the formats that imagefile reads.
var imageExtensions = []string{".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff"}

// A subject is one folder of images, split by the protocol. With nothing to
// enrol it serves only as an impostor.
type subject struct {
	name         string
	enrol, probe []string // file names
}

// readSubjects lists dir/<subject>/<image> in order of name, and splits each
// subject's images for an enrolment of n.
func readSubjects(dir string, n int) ([]subject, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder of subjects: %w", err)
	}
	var subjects []subject
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		// Stat follows links, of which a subset of a data set is often made.
		if info, err := os.Stat(path); err != nil || !info.IsDir() || hidden(entry.Name()) {
			continue
		}
		images, err := listImages(path)
		if err != nil {
			return nil, err
		}
		if len(images) > 0 {
			subjects = append(subjects, subject{name: entry.Name(), probe: images})
		}
	}
	switch len(subjects) {
	case 0:
		return nil, fmt.Errorf("%s has no subjects: it needs a folder of images for each, as DIR/<subject>/<image>, with names that end in one of %s", dir, strings.Join(imageExtensions, " "))
	case 1:
		return nil, fmt.Errorf("%s has only one subject: error rates need at least two", dir)
	}

	sessions := slices.ContainsFunc(subjects, func(s subject) bool {
		return len(session(s.probe, 1)) > 0 && len(session(s.probe, 2)) > 0
	})
	for i := range subjects {
		subjects[i].split(n, sessions)
	}
	if !slices.ContainsFunc(subjects, func(s subject) bool { return len(s.enrol) > 0 }) {
		return nil, fmt.Errorf("no subject in %s has more than %d images, so none is left to probe with: enrol fewer", dir, n)
	}
	return subjects, nil
}

func (s *subject) split(n int, sessions bool) {
	first, second := session(s.probe, 1), session(s.probe, 2)
	switch {
	case len(s.probe) <= n:
	case len(first) > 0 && len(second) > 0:
		s.enrol, s.probe = first[:min(n, len(first))], second
	case sessions && len(first)+len(second) > 0:
		// Trials within one session are easier, and would flatter the rest.
	default:
		s.enrol, s.probe = s.probe[:n], s.probe[n:]
	}
}

func session(images []string, number int) []string {
	prefix := fmt.Sprintf("s%d-", number)
	return slices.DeleteFunc(slices.Clone(images), func(name string) bool { return !strings.HasPrefix(strings.ToLower(name), prefix) })
}

func listImages(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read a subject's folder: %w", err)
	}
	var images []string
	for _, entry := range entries {
		name := entry.Name()
		if hidden(name) || !slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(name))) {
			continue
		}
		// A broken link stays, to be counted as unreadable. Opening a pipe would hang.
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().IsRegular() {
			images = append(images, name)
		}
	}
	return images, nil
}

// hidden also covers what macOS's archiver, Synology and Windows leave among pictures.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"__MACOSX", "@eaDir", "$RECYCLE.BIN"}, name)
}
