package daemon_test

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"os"
	"path/filepath"
	"testing"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/models/hand/handtest"
	"keyprint/sensors"
)

var (
	unlock = api.Request{Service: "swaylock"}
	sudo   = api.Request{Service: "sudo"}
	face   = api.EnrolRequest{Trait: "face"}
	beside = handtest.Place{Turn: 180}
)

// A desk is a machine with one face enrolled, and more frames of that face.
type desk struct {
	*rig.Rig
	t               *testing.T
	own             []image.Image
	stranger, empty image.Image
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	d := desk{Rig: rig.New(t), t: t}
	d.own, d.stranger = d.Real("face-nuaa-live/0003/0*"), d.Real("face-nuaa-live/0005/01.jpg")[0]
	wall := image.NewRGBA(d.stranger.Bounds())
	draw.Draw(wall, wall.Rect, image.NewUniform(color.RGBA{150, 130, 110, 255}), image.Point{}, draw.Src)
	d.empty = wall
	_, err := d.EnrolOnCamera(face, d.own[:3]...)
	testenv.Must(t, err)
	return d
}

func (d desk) gives(want bool, req api.Request, frames ...image.Image) {
	d.t.Helper()
	matched, err := d.TryCamera(req, frames...)
	testenv.Must(d.t, err)
	testenv.Equal(d.t, "matched", matched, want)
}

func (d desk) says(phrase string, req api.Request, frames ...image.Image) {
	d.t.Helper()
	_, err := d.TryCamera(req, frames...)
	testenv.Says(d.t, err, phrase)
}

func grey(frames ...image.Image) (greys []image.Image) {
	for _, frame := range frames {
		g := image.NewGray(frame.Bounds())
		draw.Draw(g, g.Rect, frame, image.Point{}, draw.Src)
		greys = append(greys, g)
	}
	return greys
}

func TestAFaceUnlocksAndAPhotoOfItDoesNot(t *testing.T) {
	d := newDesk(t)
	photos := d.Real("face-nuaa-print/0003/0[1-5].jpg")
	d.gives(true, unlock, d.own[5])
	d.gives(false, unlock, d.stranger)
	d.gives(false, unlock, photos...)
	d.says("too little colour", unlock, grey(d.own[5])...)
	d.says("face", unlock, d.empty)
	d.says("shutter", unlock, image.NewGray(d.empty.Bounds()))
	_, err := d.EnrolOnCamera(face, photos...)
	testenv.Says(t, err, "picture of a face")
}

func TestSudoTakesARaisedHandBesideTheRightFace(t *testing.T) {
	d := newDesk(t)
	hand := d.Real("hand-11k/0000-l/0000038.jpg")[0]
	d.says("hand", sudo, d.own[5])
	d.says("hand", api.Request{Service: "anything-unknown"}, d.own[5])
	d.says("", sudo, d.own[5], handtest.Beside(d.empty, hand, beside), d.own[6]) // not in one frame
	far := beside
	far.Size = 0.17
	d.says("hand", sudo, handtest.Beside(d.own[5], hand, far))
	d.gives(false, sudo, handtest.Beside(d.stranger, hand, beside))
	d.gives(false, sudo, handtest.Beside(d.Real("face-nuaa-print/0003/01.jpg")[0], hand, beside))
	d.gives(true, sudo, handtest.Beside(d.own[5], hand, beside))
}

func TestFaceAndPalmMustBothMatch(t *testing.T) {
	d := newDesk(t)
	with := func(scene, hand image.Image) image.Image { return handtest.Beside(scene, hand, beside) }
	hands := d.Real("hand-11k/0000-l/000004[0-3].jpg")
	_, err := d.EnrolOnCamera(api.EnrolRequest{Trait: "palm"}, with(d.empty, hands[0]), with(d.empty, hands[1]), with(d.empty, hands[2]))
	testenv.Must(t, err)
	d.says("face", unlock, with(d.empty, hands[3]))

	d.Configure(`policy.face.elevate = "no"`)
	d.gives(false, sudo, with(d.own[5], d.Real("hand-11k/0008-l/0000253.jpg")[0]))
	d.gives(false, sudo, with(d.stranger, hands[3]))
	d.gives(true, sudo, with(d.own[5], hands[3]))

	_, err = d.Remove(t.Context(), rig.Root(), "", "face")
	testenv.Must(t, err)
	d.says("the policy does not let a palm", unlock, with(d.empty, hands[3]))
	d.Configure(`policy.webcam_palm.login = "yes"`)
	d.gives(true, unlock, with(d.empty, hands[3]))
}

func TestAnInfraredFaceOpensNothingByDefault(t *testing.T) {
	d := newDesk(t)
	d.Camera.Swap("test:infrared")
	d.Camera.BeInfrared()
	frames := grey(d.own[:4]...)
	_, err := d.EnrolOnCamera(api.EnrolRequest{Trait: "face", Name: "1"}, frames[:3]...)
	testenv.Must(t, err)
	d.says("the policy does not let a face", unlock, frames[3])
	d.Configure(`policy.infrared_face.login = "yes"`)
	d.gives(true, unlock, frames[3])
}

func TestAJustLockedScreenWaitsForTheFaceToLeave(t *testing.T) {
	d := newDesk(t)
	fresh, older := unlock, unlock
	fresh.HostAge, older.HostAge = time.Second, time.Hour
	d.gives(true, older, d.own[5])
	d.says("just locked", fresh, d.own[5], d.own[6])
	d.says("just locked", older, d.own[5]) // the locker tries again at once
	d.gives(true, unlock, d.own[5])        // the user pressed Enter
	d.gives(true, api.Request{Service: "gdm-password", HostAge: time.Second}, d.own[5])
	d.gives(true, fresh, d.own[5], d.empty, d.own[6])
	d.gives(true, older, d.own[5])

	// A live camera that loses the face for a moment has not seen it leave.
	for gap, want := range map[time.Duration]bool{300 * time.Millisecond: false, 1100 * time.Millisecond: true} {
		start := time.Now()
		d.Camera.Hold()
		d.Camera.Show(sensors.Frame{Image: d.empty, Time: start})
		d.Camera.Show(sensors.Frame{Image: d.empty, Time: start.Add(gap)})
		d.Camera.Show(sensors.Frame{Image: d.own[5], Time: start.Add(gap)})
		d.Camera.End()
		fresh.Timeout = api.MaxTimeout
		verdict, _ := d.Verify(t.Context(), rig.Root(), fresh)
		testenv.Equal(t, "matched after "+gap.String(), verdict.Matched, want)
	}
}

func TestNothingIsStoredWithoutATestMatch(t *testing.T) {
	d := newDesk(t)
	_, err := d.Remove(t.Context(), rig.Root(), "", "all")
	testenv.Must(t, err)
	_, err = d.EnrolOnCamera(face, append(d.own[:5:5], d.stranger)...)
	testenv.Says(t, err, "the test did not match")
	_, err = d.TryCamera(unlock, d.own[5])
	testenv.Is(t, err, api.NotEnrolled)
}

func TestAddedSamplesStayOneRecord(t *testing.T) {
	d := newDesk(t)
	add := api.EnrolRequest{Trait: "face", Add: true}
	_, err := d.EnrolOnCamera(add, d.Real("face-nuaa-live/0005/0[1-3].jpg")...)
	testenv.Says(t, err, "match no enrolment")
	e, err := d.EnrolOnCamera(add, d.own[5:8]...)
	testenv.Must(t, err)
	list, err := d.List(rig.Root(), "")
	testenv.Must(t, err)
	if len(list) != 1 || e.ID != "face.1" {
		t.Fatalf("added to %s, and the enrolments are %v", e.ID, list)
	}
	d.gives(true, unlock, d.own[4])
	d.gives(false, unlock, d.stranger)
}

func TestMissingAndDamagedModelsNameTheMend(t *testing.T) {
	d := newDesk(t)
	good, dir := d.Library.Source.Dir, t.TempDir()
	d.Library.Unload()
	d.Library.Source.Dir = dir
	d.says("missing: run keyprint models fetch", unlock, d.own[5])
	files, err := filepath.Glob(filepath.Join(good, "*.onnx"))
	testenv.Must(t, err)
	for _, file := range files {
		testenv.Write(t, filepath.Join(dir, filepath.Base(file)), string(testenv.Read(t, file))+"\x00")
	}
	d.says("damaged", unlock, d.own[5])
	testenv.Must(t, errors.Join(os.RemoveAll(dir), os.Symlink(good, dir)))
	d.gives(true, unlock, d.own[5])
}
