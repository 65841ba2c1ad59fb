// Package fetch installs the manifest's files. It is the only part of keyprint
// that uses the network, and the daemon never links it.
package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"keyprint/internal/durable"
	"keyprint/models/manifest"
)

// timeout allows the largest file about 15 KB a second.
const timeout = 5 * time.Minute

// A Source opens a file where it comes from.
type Source func(ctx context.Context, f manifest.File) (io.ReadCloser, error)

// Folder copies from a folder.
func Folder(dir string) Source {
	return func(_ context.Context, f manifest.File) (io.ReadCloser, error) {
		return os.Open(filepath.Join(dir, f.Name))
	}
}

// Download gets a file from its address.
func Download(ctx context.Context, f manifest.File) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err == nil && resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		err = fmt.Errorf("%s answered %s", f.URL, resp.Status)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: check the network, or copy the files with --from", err)
	}
	return resp.Body, nil
}

// Install puts a file in dir, whole and with the right hash or not at all. It
// writes what it reads to progress, and does nothing if the file is there.
func Install(ctx context.Context, f manifest.File, from Source, dir string, progress io.Writer) (fetched bool, err error) {
	if _, err := f.Read(dir); err == nil {
		return false, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	source, err := from(ctx, f)
	if err != nil {
		return false, err
	}
	defer source.Close()
	data, err := f.Check(io.TeeReader(source, progress))
	if err != nil {
		return false, fmt.Errorf("%s was not installed: %w", f.Name, err)
	}
	return true, durable.WriteFile(filepath.Join(dir, f.Name), data, 0o644)
}
