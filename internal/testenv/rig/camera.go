package rig

import (
	"image"
	"path/filepath"

	"keyprint/internal/api"
	"keyprint/internal/imagefile"
	"keyprint/internal/testenv"
)

// Real gives the daemon the pretrained networks, and reads real images by a
// pattern such as "face-nuaa-live/0001/*". Without them it skips the test.
func (r *Rig) Real(pattern string) []image.Image {
	r.tb.Helper()
	r.Library.Source = testenv.Models(r.tb)
	files, err := filepath.Glob(filepath.Join(testenv.Shared(r.tb, "data"), pattern))
	testenv.Must(r.tb, err)
	if len(files) == 0 {
		r.tb.Fatal("no image matches " + pattern)
	}
	images := make([]image.Image, len(files))
	for i, file := range files {
		images[i], err = imagefile.Read(file)
		testenv.Must(r.tb, err)
	}
	return images
}

// EnrolOnCamera shows frames to root's enrolment.
func (r *Rig) EnrolOnCamera(req api.EnrolRequest, frames ...image.Image) (api.Enrolment, error) {
	r.Camera.Feed(frames...)
	req.Sensor = "camera"
	return r.Enrol(r.tb.Context(), Root(), req, Secret(r.tb, Password))
}

// TryCamera shows frames to root's attempt.
func (r *Rig) TryCamera(req api.Request, frames ...image.Image) (bool, error) {
	r.Camera.Feed(frames...)
	req.Timeout = api.MaxTimeout
	verdict, err := r.Verify(r.tb.Context(), Root(), req)
	return verdict.Matched, err
}
