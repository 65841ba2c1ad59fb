package main

import (
	"fmt"
	"image"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"keyprint/internal/imagefile"
)

// A subject is one finger.
type subject struct {
	set, name string
	fitted    bool
	images    []*image.Gray
}

func readSubjects(data string) (all []subject, err error) {
	folders, _ := filepath.Glob(filepath.Join(data, "finger-*", "*")) // the pattern is well formed
	for i, folder := range folders {
		s := subject{set: filepath.Base(filepath.Dir(folder)), name: filepath.Base(folder), fitted: i%2 == 0}
		files, _ := filepath.Glob(filepath.Join(folder, "*.jpg"))
		for _, file := range files {
			img, err := imagefile.Read(file)
			grey, ok := img.(*image.Gray)
			if !ok {
				return nil, fmt.Errorf("%s is no grey image: %w", file, err)
			}
			s.images = append(s.images, grey)
		}
		all = append(all, s)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no finger-* set", data)
	}
	return all, nil
}

func only(all []subject, keep func(subject) bool) []subject {
	return slices.DeleteFunc(slices.Clone(all), func(s subject) bool { return !keep(s) })
}

// sameAs knows that Neurotechnology's two sets hold the same people's fingers, under the same names.
func (s subject) sameAs(other subject) bool {
	return s.name == other.name && !strings.Contains(s.set+other.set, "fvc")
}

func fitted(s subject) bool { return s.fitted }

// cropped imitates a reader of that side, in pixels.
func cropped(all []subject, side int) []subject {
	all = slices.Clone(all)
	for i, s := range all {
		all[i].images = nil
		for _, img := range s.images {
			corner := img.Rect.Size().Sub(image.Pt(side, side)).Div(2)
			all[i].images = append(all[i].images, img.SubImage(image.Rect(0, 0, side, side).Add(corner)).(*image.Gray))
		}
	}
	return all
}

func each(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
