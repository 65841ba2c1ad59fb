// Package durable changes files so that a crash leaves the old state or the
// new one, and so that a change that has returned survives a power cut.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// WriteFile replaces a file, creating its folders for their owner alone. It
// clears away what a crash left of earlier writes, so of two at once one may fail.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := mkdir(dir); err != nil {
		return err
	}
	sweep(dir, filepath.Base(path))
	err := renameio.WriteFile(path, data, perm, renameio.WithTempDir(dir), renameio.WithStaticPermissions(perm))
	if err != nil {
		return err
	}
	return syncDir(dir)
}

// sweep deletes renameio's temporary files, whose names are a dot, the file's name and a number.
func sweep(dir, name string) {
	files, _ := os.ReadDir(dir) // the write reports a bad folder
	for _, file := range files {
		// The number is random and 63 bits long, so a person's ".name1" is not taken for one.
		if n, ok := strings.CutPrefix(file.Name(), "."+name); ok && len(n) >= 10 && strings.Trim(n, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// Remove deletes a file, if it exists.
func Remove(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func mkdir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := mkdir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	return d.Sync()
}
