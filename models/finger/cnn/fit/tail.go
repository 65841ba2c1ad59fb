package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"keyprint/internal/eval"
	"keyprint/internal/fit"
	"keyprint/models"
	"keyprint/models/finger/cnn"
	"keyprint/models/internal/trial"
	"keyprint/protect/commit"
)

// margin makes strangers that many times rarer again, since so few people cannot show look-alikes.
const margin = 10

// fitTail fits on every other finger of each set, and reports on the rest.
func fitTail(data string) error {
	model, err := cnn.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = model.Close() }() // it only frees memory
	var genuine, impostors [2][]float32
	sets, _ := filepath.Glob(filepath.Join(data, "finger-*")) // the patterns are well formed
	for _, set := range sets {
		var halves [2][][]*models.Sample
		folders, _ := filepath.Glob(filepath.Join(set, "*"))
		for i, folder := range folders {
			samples, err := trial.Samples(model, folder)
			if err != nil {
				return err
			}
			halves[i%2] = append(halves[i%2], samples)
		}
		for half, fingers := range halves {
			own, others := trials(model, fingers)
			genuine[half], impostors[half] = append(genuine[half], own...), append(impostors[half], others...)
		}
	}
	tail, err := fitDistances(impostors[0])
	if err != nil {
		return err
	}
	tail.Score = math.Ceil(1e3*float64(tail.Threshold(margin))) / 1e3
	for half, name := range []string{"fitted", "unseen"} {
		own, err := fitDistances(impostors[half])
		if err != nil {
			return err
		}
		fmt.Printf("%s: %d of %d genuine scores reach %.3f; %d strangers' reach at most %.3f, and FAR %g at %.3f\n", name,
			trial.Reaching(genuine[half], tail.Threshold(1)), len(genuine[half]), tail.Score, len(impostors[half]), slices.Max(impostors[half]), models.FAR, own.Score)
	}
	return trial.WriteTails("finger/cnn", `// Fitted on every other finger of the FVC and Neurotechnology sets, and moved out by a factor of %d.
var tail = models.Tail{Score: %g, Scale: %g}
`, margin, tail.Score, tail.Scale)
}

// fitDistances fits the logarithm of the share of bits that differ. That share is
// an angle, and the chance of a small angle falls as a power of it, so this tail is
// an exponential. The scale is the slope at the threshold, which only lessens beyond it.
func fitDistances(scores []float32) (models.Tail, error) {
	logs := make([]float32, len(scores))
	for i, score := range scores {
		logs[i] = float32(-math.Log(1 - float64(score)))
	}
	tail, err := fit.Tail(logs)
	distance := math.Exp(-tail.Score)
	return trial.RoundUp(models.Tail{Score: 1 - distance, Scale: distance * tail.Scale}), err
}

// trials tries each finger's later samples, and every sample of the others, on its enrolment.
func trials(model *cnn.Model, fingers [][]*models.Sample) (genuine, impostors []float32) {
	for i, own := range fingers {
		enrolled := min(len(own), eval.DefaultEnroll)
		templates, _ := model.Template(own[:enrolled]) // a refused enrolment matches nothing
		score := func(s *models.Sample) float32 {
			best := float32(-1)
			for template := range slices.Chunk(templates, commit.Length) {
				_, cosine := s.Candidates.Nearest(template)
				best = max(best, cosine*float32(math.Sqrt(float64(len(templates)/commit.Length))))
			}
			return best
		}
		for _, s := range own[enrolled:] {
			genuine = append(genuine, score(s))
		}
		for _, s := range slices.Concat(slices.Concat(fingers[:i]...), slices.Concat(fingers[i+1:]...)) {
			if templates != nil {
				impostors = append(impostors, score(s))
			}
		}
	}
	return genuine, impostors
}
