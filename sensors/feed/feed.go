// Package feed is the sandbox's sensors: each delivers a list of image files to
// the next request. Only the list is stored. keyprintd must never link it.
package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"keyprint/internal/imagefile"
	"keyprint/sensors"
)

// A Dir is the folder that holds one list for each kind of sensor.
type Dir string

func (d Dir) list(kind sensors.Kind) string { return filepath.Join(string(d), string(kind)) }

// Put sets the files that a sensor delivers next.
func (d Dir) Put(kind sensors.Kind, files []string) error {
	if !slices.Contains(sensors.Kinds, kind) {
		return fmt.Errorf("there is no sensor %q: choose from %v", kind, sensors.Kinds)
	}
	paths := make([]string, len(files))
	for i, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file", file)
		}
		if paths[i], err = filepath.Abs(file); err != nil {
			return err
		}
	}
	return renameio.WriteFile(d.list(kind), []byte(strings.Join(paths, "\x00")), 0o600, renameio.WithTempDir(string(d)))
}

// Sensors returns one sensor of each kind, those with files waiting first.
func (d Dir) Sensors() []sensors.Sensor {
	var fed, idle []sensors.Sensor
	for _, kind := range sensors.Kinds {
		if _, err := os.Stat(d.list(kind)); err == nil {
			fed = append(fed, sensor{d, kind})
		} else {
			idle = append(idle, sensor{d, kind})
		}
	}
	return append(fed, idle...)
}

type sensor struct {
	dir  Dir
	kind sensors.Kind
}

func (s sensor) Info() sensors.Info {
	return sensors.Info{Kind: s.kind, ID: "feed:" + string(s.kind), Cropped: s.kind == sensors.Palm}
}

func (s sensor) Probe(context.Context) error {
	_, err := os.Stat(string(s.dir))
	return err
}

func (s sensor) Open(context.Context) (sensors.Stream, error) {
	list, err := os.ReadFile(s.dir.list(s.kind))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the %s sensor has no images: run keyprint feed %[1]s FILE", s.kind)
	}
	if err != nil {
		return nil, err
	}
	return &stream{paths: strings.Split(string(list), "\x00")}, os.Remove(s.dir.list(s.kind))
}

type stream struct {
	paths []string
	frame sensors.Frame
}

func (s *stream) Next(context.Context) (sensors.Frame, error) {
	s.frame.Wipe()
	if len(s.paths) == 0 {
		return sensors.Frame{}, io.EOF
	}
	img, err := imagefile.Read(s.paths[0])
	s.paths, s.frame = s.paths[1:], sensors.Frame{Image: img}
	if err != nil {
		return sensors.Frame{}, fmt.Errorf("%w: %w", sensors.ErrBadFrame, err)
	}
	return s.frame, nil
}

func (s *stream) Close() error {
	s.frame.Wipe()
	return nil
}
