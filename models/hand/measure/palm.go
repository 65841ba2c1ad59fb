package main

import (
	_ "embed" // for the labels
	"fmt"
	"image"
	"math/rand/v2"
	"strings"

	"keyprint/models"
	"keyprint/models/hand/handtest"
	"keyprint/models/palm"
)

//go:embed cut-off.txt
var cutOff string

// palm finds and matches hand-11k's palms, as they are and moved about.
func (b bench) palm() error {
	photos, err := b.read("hand-11k")
	if err != nil {
		return err
	}
	model, rng := b.finder.Palm(palm.New()), rand.New(rand.NewPCG(1, 1))
	turned := func(scale float64, mirror bool) func(image.Image) image.Image {
		return func(img image.Image) image.Image { return handtest.Turned(img, scale, 360*rng.Float64(), mirror) }
	}
	plain := func(img image.Image) image.Image { return img }
	var originals map[string][]float32
	for _, view := range []struct {
		name   string
		change func(image.Image) image.Image
	}{{"as they are", plain}, {"turned", turned(1, false)}, {"turned and mirrored", turned(1, true)}, {"turned and shrunk to 0.45", turned(0.45, false)}} {
		all, whole := tally{}, tally{}
		samples, templates := map[string]*models.Sample{}, map[string][]float32{}
		for _, p := range photos {
			sample, err := model.Extract(view.change(p.img))
			if !strings.Contains(cutOff, p.name) {
				_ = whole.add(err) // the next line reports it
			}
			if err := all.add(err); err != nil {
				return err
			}
			if sample != nil {
				samples[p.name] = sample
				if templates[p.name], err = model.Template([]*models.Sample{sample}); err != nil {
					return err
				}
			}
		}
		if originals == nil {
			originals = templates
		}
		fmt.Printf("hand-11k, %s\n  whole palms: %v\n  all images:  %v\n", view.name, whole, all)
		compare(photos, samples, originals, templates, model.Card().Tail.Threshold(1))
	}
	return nil
}

// compare tries each sample against the unchanged images of its hand, and
// against other people's images that were changed as it was.
func compare(photos []photo, samples map[string]*models.Sample, originals, changed map[string][]float32, threshold float32) {
	person := func(p photo) string { return strings.Split(p.subject(), "-")[0] }
	var same, neighbours, strangers []float32
	for _, probe := range photos {
		sample := samples[probe.name]
		for _, owner := range photos {
			switch original := originals[owner.name]; {
			case sample == nil:
			case person(owner) != person(probe) && changed[owner.name] != nil:
				strangers = append(strangers, score(sample, changed[owner.name]))
			case original == nil:
			case owner.name == probe.name:
				same = append(same, score(sample, original))
			case owner.subject() == probe.subject():
				neighbours = append(neighbours, score(sample, original))
			}
		}
	}
	fmt.Printf("  the original: %s\n  other frames: %s\n  strangers:    %s\n",
		summary(same, threshold), summary(neighbours, threshold), tailSummary(strangers, threshold))
}
