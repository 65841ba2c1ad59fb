package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"keyprint/internal/fit"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/trial"
	"keyprint/models/vein"
)

// rarer moves the threshold to where strangers come that many times less often:
// forty palms on one sensor cannot show look-alikes.
const rarer = 30

func fitTail(dir string) error {
	folders, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(folders) < 4 {
		return fmt.Errorf("%s holds too few subjects", dir)
	}
	scores, err := strangers("fitted", folders[:len(folders)/2])
	if err != nil {
		return err
	}
	if _, err := strangers("unseen", folders[len(folders)/2:]); err != nil {
		return err
	}
	tail, err := fit.Tail(scores)
	if err != nil {
		return err
	}
	fmt.Printf("strangers reach FAR %g at %.3f\n", models.FAR, tail.Score)
	return trial.WriteTails("vein", `// tail was fitted on the first half of the PolyU palms, and then moved out by a factor of %d.
var tail = models.Tail{Score: %.3f, Scale: %.4f}
`, rarer, tail.Threshold(rarer), tail.Scale)
}

// strangers scores every usable image against the other subjects' stored templates.
func strangers(name string, folders []string) (scores []float32, err error) {
	templates, samples := vec.Matrix{Rows: len(folders)}, make([][]*models.Sample, len(folders))
	for i, folder := range folders {
		if samples[i], err = trial.Samples(vein.Model{}, folder); err != nil {
			return nil, err
		}
		template, err := trial.Stored(vein.Model{}, samples[i][:min(len(samples[i]), vein.Model{}.Card().Samples)], rand.NewChaCha8([32]byte{}))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", folder, err)
		}
		templates.Cols, templates.Data = len(template), append(templates.Data, template...)
	}
	for i := range samples {
		for _, sample := range samples[i] {
			cosines := vec.NewMatrix(templates.Rows, sample.Candidates.Rows)
			vec.MulT(cosines, templates, sample.Candidates)
			for j := range templates.Rows {
				if j != i {
					scores = append(scores, slices.Max(cosines.Row(j)))
				}
			}
		}
	}
	meanCosine, effective := fit.Whiteness(templates)
	fmt.Printf("%s: %d strangers' scores, at most %.3f; templates have a mean cosine of %.4f, and %.0f effective dimensions of %d\n",
		name, len(scores), slices.Max(scores), meanCosine, effective, templates.Cols)
	return scores, nil
}
