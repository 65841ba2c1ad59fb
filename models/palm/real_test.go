package palm

import (
	"fmt"
	"image"
	"path/filepath"
	"testing"

	"keyprint/internal/fit"
	"keyprint/internal/imagefile"
	"keyprint/internal/picture"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
)

func readReal(t *testing.T, path string) image.Image {
	t.Helper()
	img, err := imagefile.Read(testenv.Shared(t, "data", filepath.FromSlash(path)))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// TestRealPalms uses people whose number is a multiple of 3: no fit saw them.
func TestRealPalms(t *testing.T) {
	const palms = 12
	for name, path := range map[string]func(person, image int) string{
		"Tongji": func(person, image int) string {
			return fmt.Sprintf("palm-tongji/%03d/s%d-%02d.jpg", 2*person, 1+image/4, image)
		},
		"IITD": func(person, image int) string { return fmt.Sprintf("palm-iitd/%03d-r/%02d.jpg", person, image) },
	} {
		t.Run(name, func(t *testing.T) {
			templates := vec.NewMatrix(palms, 512)
			var probes []image.Image
			for i := range palms {
				var samples []*models.Sample
				for n := 1; n <= 3; n++ {
					samples = append(samples, extract(t, readReal(t, path(3*(i+1), n))))
				}
				copy(templates.Row(i), enrol(t, samples))
				probes = append(probes, readReal(t, path(3*(i+1), 4)))
			}
			for i, img := range probes {
				candidates := extract(t, img).Candidates
				for owner := range palms {
					if s := score(templates.Row(owner), candidates); (s >= threshold) != (owner == i) {
						t.Errorf("palm %d scores %.3f against palm %d", i, s, owner)
					}
				}
			}
			// 66 pairs fix the mean to about 0.007, and the dimensions to a fifth.
			if mean, dimensions := fit.Whiteness(templates); mean > 0.035 || dimensions < 220 {
				t.Errorf("templates are not white: mean cosine %.3f, %.0f effective dimensions", mean, dimensions)
			}
			checkNoWolves(t, templates, probes)
			checkTurnedStrangers(t, probes)
		})
	}
}

// checkTurnedStrangers stands in for a sensor that is mounted on its side.
func checkTurnedStrangers(t *testing.T, palms []image.Image) {
	grey := vec.NewMatrix(testSide, testSide)
	var earlier []*models.Sample
	for i, palm := range palms {
		picture.Resize(grey, palm)
		sample := extract(t, paint(func(x, y int) float64 { return float64(grey.Row(x)[testSide-1-y]) }))
		for j, other := range earlier {
			if s := score(other.Candidates.Row(0), sample.Candidates); s >= threshold-0.05 {
				t.Errorf("turned, palms %d and %d score %.3f", i, j, s)
			}
		}
		earlier = append(earlier, sample)
	}
}

// checkNoWolves skips the quality check, since a little noise can defeat it.
func checkNoWolves(t *testing.T, templates vec.Matrix, palms []image.Image) {
	whitening, err := shipped.(*model).whitening.Get()
	if err != nil {
		t.Fatal(err)
	}
	// The mean is of half of the palms, and is tried on the other half.
	sum, one := vec.NewMatrix(testSide, testSide), vec.NewMatrix(testSide, testSide)
	half := len(palms) / 2
	for _, palm := range palms[:half] {
		picture.Resize(one, palm)
		vec.AddScaled(sum.Data, 1/float32(half), one.Data)
	}
	w := newWorkspace()
	for name, img := range map[string]image.Image{
		"flat": flat, "gradient": gradient, "noise": noise(1), "smooth noise": blur(noise(2), 2),
		"level stripes": stripes(90, 12), "upright stripes": stripes(0, 20), "slanting stripes": stripes(55, 9),
		"mean palm": paint(func(x, y int) float64 { return float64(sum.Row(y)[x]) }),
	} {
		picture.Resize(w.grey, img)
		candidates := w.candidates(whitening)
		for owner := half; owner < templates.Rows; owner++ {
			if s := score(templates.Row(owner), candidates); !(s < threshold-0.08) {
				t.Errorf("%s scores %.3f against palm %d", name, s, owner)
			}
		}
	}
}

func TestOtherTraitsAreMostlyRefused(t *testing.T) {
	for _, set := range []string{"finger-uareu", "finger-fvc2002-db3b", "iris-mmu1", "hand-11k", "face-nuaa-live"} {
		files, err := filepath.Glob(filepath.Join(testenv.Shared(t, "data", set), "*", "*"))
		if err != nil || len(files) == 0 {
			t.Fatalf("no images in %s: %v", set, err)
		}
		const tries = 5
		refused := 0
		for i := range tries {
			img, err := imagefile.Read(files[i*len(files)/tries])
			if err != nil {
				t.Fatal(err)
			}
			if _, err := New().Extract(img); hintCode(err) != "" {
				refused++
			}
		}
		// The limits favour real palms, so the odd fingerprint gets through.
		if refused < tries-1 {
			t.Errorf("%s: %d of %d images refused", set, refused, tries)
		}
	}
}
