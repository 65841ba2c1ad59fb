package main

import (
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/draw"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/hand/internal/focus"
	"keyprint/models/palm"
)

// A loss is what a poor camera does to a cropped palm.
type loss struct {
	side  int     // pixels
	blur  float64 // the deviation, in 128ths of the side
	noise float64 // the deviation, in grey levels; it can pass for detail
}

var losses = []loss{
	{128, 0, 0}, {48, 0, 0}, {48, 0, 2}, {128, 2, 0}, {64, 1.5, 2}, {64, 2, 2}, {64, 3, 2}, {48, 5, 2}, {32, 0, 0},
}

// apply ends at 128 pixels, as the cutting of a palm from a frame does.
func (l loss) apply(img image.Image, rng *rand.Rand) image.Image {
	grey := vec.NewMatrix(l.side, l.side)
	picture.Resize(grey, img)
	if l.blur > 0 {
		new(picture.Filter).Blur(grey, grey, picture.Gaussian(l.blur*float64(l.side)/128))
	}
	small, full := image.NewGray(image.Rect(0, 0, l.side, l.side)), image.NewGray(image.Rect(0, 0, 128, 128))
	for i, v := range grey.Data {
		small.Pix[i] = uint8(min(max(float64(v)+l.noise*rng.NormFloat64(), 0), 255) + 0.5)
	}
	draw.BiLinear.Scale(full, full.Rect, small, small.Rect, draw.Src, nil)
	return full
}

// A protocol says which of a palm's images are enrolled and which probe.
type protocol struct {
	set                 string
	foldersToPerson     int
	enrol, probe, until int
}

// limits shrinks and blurs cropped palms, both to enrol and to probe, since two
// poor images are more alike than a poor one and a good one.
func (b bench) limits() error {
	for _, p := range []protocol{{"palm-tongji", 2, 5, 10, 14}, {"palm-iitd", 1, 3, 3, 7}} {
		photos, err := b.read(p.set)
		if err != nil {
			return err
		}
		// The people on whom the palm model's own tail was fitted.
		photos = slices.DeleteFunc(photos, func(ph photo) bool { return p.person(ph.subject())%3 != 2 })
		for _, l := range losses {
			fmt.Printf("%s, %d pixels, blur %g, noise %g\n", p.set, l.side, l.blur, l.noise)
			if err := p.try(photos, l, b.finder.Palm(palm.New()).Card().Tail.Threshold(1)); err != nil {
				return err
			}
		}
	}
	return nil
}

// person is 0 for a folder that is not named by a number.
func (p protocol) person(subject string) int {
	number, _ := strconv.Atoi(strings.Split(subject, "-")[0])
	return (number + p.foldersToPerson - 1) / p.foldersToPerson
}

func (p protocol) try(photos []photo, l loss, threshold float32) error {
	model, usable, seen := palm.New(), tally{}, map[string]int{}
	rng := rand.New(rand.NewPCG(3, 3))
	enrolling, probes := map[string][]*models.Sample{}, map[string][]*models.Sample{}
	for _, ph := range photos {
		i, into := seen[ph.subject()], enrolling
		seen[ph.subject()]++
		if i >= p.probe && i < p.until {
			into = probes
		} else if i >= p.enrol {
			continue
		}
		crop := l.apply(ph.img, rng)
		if !focus.Sharp(crop, float64(l.side)) {
			usable["blurred"]++
			continue
		}
		sample, err := model.Extract(crop)
		if err := usable.add(err); err != nil {
			return err
		}
		if sample != nil {
			into[ph.subject()] = append(into[ph.subject()], sample)
		}
	}
	templates := map[string][]float32{}
	for subject, samples := range enrolling {
		if template, err := model.Template(samples); err == nil && len(samples) >= model.Card().MinSamples {
			templates[subject] = template
		}
	}
	var owners, strangers []float32
	for prober, samples := range probes {
		for _, sample := range samples {
			for owner, template := range templates {
				if owner == prober {
					owners = append(owners, score(sample, template))
				} else if p.person(owner) != p.person(prober) {
					strangers = append(strangers, score(sample, template))
				}
			}
		}
	}
	fmt.Printf("  usable:    %v\n  owners:    %s\n  strangers: %s\n", usable, summary(owners, threshold), tailSummary(strangers, threshold))
	return nil
}
