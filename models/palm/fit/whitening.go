package main

import (
	"fmt"
	"image"
	"math/rand/v2"

	"keyprint/internal/fit"
	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/internal/crease"
)

const (
	dimensions = 512
	// The strongest components are the principal lines: they say more about
	// the sensor's cropping, and which hand it is, than about whose it is.
	skipped = 40
	// More components are whitened than kept. The first spares go where turned
	// palms vary the most: without that, strangers match on a sensor that holds
	// the hand another way. The rest go where a person's two hands agree the most.
	spareForTurns = 150
	spareForHands = 40
	// vectorsPerSet gives each set the same weight, whatever its size.
	vectorsPerSet = 40_000
	// There is one vector from a turned image for every turnedEvery others.
	turnedEvery = 3
)

// A poser reads images in random poses.
type poser struct {
	rng   *rand.Rand
	field crease.Field
}

// show examines img in one of crease.Reflect's symmetries.
func (p *poser) show(img image.Image, symmetry int) {
	grey := vec.NewMatrix(crease.Side, crease.Side)
	picture.Resize(grey, img)
	p.field.Set(crease.Reflect(grey, symmetry), crease.Skin())
}

// draw reads count poses, spread about as widely as the search's.
func (p *poser) draw(count int) vec.Matrix {
	features, n := vec.NewMatrix(count, crease.Features), p.rng.NormFloat64
	for i := range count {
		pose := crease.Pose{X: 3 * n(), Y: 3 * n(), Turn: 0.07 * n(), Zoom: 0.05 * n(), Stretch: 0.02 * n(), Shear: 0.02 * n()}
		p.field.Read(features.Row(i), pose.Grid())
	}
	return features
}

func (p *poser) search() vec.Matrix {
	features := vec.NewMatrix(len(crease.Search()), crease.Features)
	for i, grid := range crease.Search() {
		p.field.Read(features.Row(i), grid)
	}
	return features
}

func fitWhitening(sets []set) (vec.Affine, error) {
	p := &poser{rng: rand.New(rand.NewPCG(1, 1))}
	population := fit.NewMoments(crease.Features)
	turned := vec.Matrix{Cols: crease.Features}
	for _, s := range sets {
		if err := p.gather(population, &turned, s.only(forWhitening)); err != nil {
			return vec.Affine{}, err
		}
	}
	whitening, err := fit.Whiten(population, skipped, dimensions+spareForHands+spareForTurns)
	if err != nil {
		return vec.Affine{}, err
	}
	// Each vector agrees with itself by as much as it varies.
	turned = whiten(whitening, turned)
	if whitening, err = fit.Separate(whitening, turned, turned, dimensions+spareForHands); err != nil {
		return vec.Affine{}, err
	}
	left, right := p.pairHands(whitening, sets)
	return fit.Separate(whitening, left, right, dimensions)
}

func whiten(whitening vec.Affine, features vec.Matrix) vec.Matrix {
	white := vec.NewMatrix(features.Rows, whitening.Weights.Rows)
	whitening.Apply(white, features)
	return white
}

// gather adds a set's vectors to population, and those of turned images to turned as well.
func (p *poser) gather(population *fit.Moments, turned *vec.Matrix, s set) error {
	if len(s.subjects) == 0 {
		return fmt.Errorf("%s has no subjects for the whitening", s.name)
	}
	add := func(img image.Image, symmetry, count int) vec.Matrix {
		p.show(img, symmetry)
		features := p.draw(count)
		for i := range count {
			population.Add(features.Row(i))
		}
		return features
	}
	// Where both hands appear as they are, a mirrored left is a new right.
	const symmetries = 8
	native := 2
	if s.mirrored {
		native = 1
	}
	for _, subject := range s.subjects {
		count := vectorsPerSet / len(s.subjects) / len(subject.images)
		for _, img := range subject.images {
			for symmetry := range native {
				add(img, symmetry, count/native)
			}
			for symmetry := native; symmetry < symmetries; symmetry++ {
				features := add(img, symmetry, max(1, count/turnedEvery/(symmetries-native)))
				turned.Data, turned.Rows = append(turned.Data, features.Data...), turned.Rows+features.Rows
			}
		}
	}
	return nil
}

// pairHands returns aligned, whitened vectors of people's two hands, from the
// sets that mirror one. They are the closest look-alikes that the data has.
func (p *poser) pairHands(whitening vec.Affine, sets []set) (a, b vec.Matrix) {
	a.Cols, b.Cols = whitening.Weights.Rows, whitening.Weights.Rows
	for _, s := range sets {
		hands := s.only(forWhitening).subjects
		for i, hand := range hands {
			if !s.mirrored || i^1 >= len(hands) || hands[i^1].person != hand.person {
				continue
			}
			for k := range min(len(hand.images), len(hands[i^1].images)) {
				p.show(hand.images[k], 0)
				these := whiten(whitening, p.draw(30))
				p.show(hands[i^1].images[k], 0)
				those := whiten(whitening, p.search())
				for row := range these.Rows {
					nearest, _ := those.Nearest(these.Row(row))
					b.Data = append(b.Data, those.Row(nearest)...)
				}
				a.Data = append(a.Data, these.Data...)
			}
		}
	}
	a.Rows, b.Rows = len(a.Data)/a.Cols, len(b.Data)/b.Cols
	return a, b
}
