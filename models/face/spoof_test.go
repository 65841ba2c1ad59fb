package face

import (
	"image"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
)

func TestSpoofCheckTellsPrintsFromPeople(t *testing.T) {
	m := open(t)
	for set, want := range map[string]models.Liveness{"face-nuaa-live": models.Live, "face-nuaa-print": models.Spoof} {
		frames := pictures(t, set, "*/08.jpg")
		frames = append(frames, resized(frames[1], 480, 360), compressed(t, frames[1], 40), letterboxed(frames[1]))
		for i, sample := range extractAll(t, m, frames) {
			if sample.Liveness != want {
				t.Errorf("%s, frame %d: got the verdict %d, want %d", set, i, sample.Liveness, want)
			}
		}
	}
}

func TestColourlessFramesAreUnchecked(t *testing.T) {
	m := open(t)
	for _, frame := range pictures(t, "face-nuaa-live", "000[13]/08.jpg") {
		grey := tinted(frame, [3]float32{1, 1, 1})
		head := boxOf(extract(t, m, frame).Box).scaled(headZoom).rectangle()
		for name, changed := range map[string]image.Image{
			"grey":        grey,
			"sepia":       compressed(t, tinted(frame, [3]float32{1.2, 0.9, 0.6}), 75),
			"purple":      compressed(t, tinted(frame, [3]float32{1.1, 0.7, 1.3}), 75),
			"a grey face": paste(copyOf(frame), head, grey, head),
		} {
			testenv.Equal(t, name, extract(t, m, changed).Liveness, models.Unchecked)
		}
	}
}

func TestAHolderLendsNoLiveness(t *testing.T) {
	m := open(t)
	frame, photo := pictures(t, "face-nuaa-live", "0005/08.jpg")[0], pictures(t, "face-nuaa-print", "0001/08.jpg")[0]
	holder, victim := extract(t, m, frame), extract(t, m, photo)
	chosen := 0
	for _, at := range [][3]float32{{0, 0, 1}, {0, 0, 0.6}, {0, 0, 1.3}, {0.5, 0, 0.8}, {1, 0, 1}, {-1, 0, 0.6}, {0, 0.9, 0.7}} {
		scene, held := holdingUp(frame, boxOf(holder.Box), photo, boxOf(victim.Box), at[0], at[1], at[2])
		// Aiming the camera at the photo makes it the subject.
		aimed := scene.SubImage(box{held.centre, 400, 400}.rectangle())
		for _, view := range []image.Image{scene, aimed} {
			sample, err := m.Extract(view)
			if codeOf(t, err) != "" || vec.Dot(sample.Candidates.Data, victim.Candidates.Data) < 0.5 {
				continue
			}
			if chosen++; sample.Liveness == models.Live {
				t.Errorf("a photo at %v is live in %v", at, view.Bounds())
			}
		}
	}
	if chosen < 7 {
		t.Errorf("the photo was the subject of only %d scenes", chosen)
	}
}

func TestABystanderDoesNotStopTheUser(t *testing.T) {
	m := open(t)
	frames := pictures(t, "face-nuaa-live", "000[35]/08.jpg")
	samples := extractAll(t, m, frames)
	scene, _ := holdingUp(frames[0], boxOf(samples[0].Box), frames[1], boxOf(samples[1].Box), 1.1, -0.3, 0.4)
	if _, others, err := m.find(scene); err != nil || len(others) == 0 {
		t.Fatalf("the bystander was not seen; the error is %v", err)
	}
	got := extract(t, m, scene)
	testenv.Equal(t, "the verdict", got.Liveness, models.Live)
	if cosine := vec.Dot(got.Candidates.Data, samples[0].Candidates.Data); cosine < 0.95 {
		t.Errorf("the user's cosine fell to %.2f", cosine)
	}
}
