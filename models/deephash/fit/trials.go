package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/models"
	"keyprint/models/internal/trial"
	"keyprint/sensors"
)

const (
	measured           = 58 // LFW's first people, whom iris-mmu1's eyes are paired with
	pictures, enrolled = 5, 3
)

// A subject is some pictures of one face, and as many of someone else's eye.
type subject struct{ faces, eyes []string }

// pairSubjects has more eyes than faces, so a face serves again with other pictures.
func pairSubjects(data string) (subjects []subject, err error) {
	faces, _ := filepath.Glob(filepath.Join(data, "face-lfw", "p*"))
	eyes, _ := filepath.Glob(filepath.Join(data, "iris-mmu2", "*"))
	if len(faces) <= measured || len(eyes) == 0 {
		return nil, fmt.Errorf("%s lacks face-lfw or iris-mmu2", data)
	}
	faces = faces[measured:]
	for i, eye := range eyes {
		f, _ := filepath.Glob(filepath.Join(faces[i%len(faces)], "*"))
		e, _ := filepath.Glob(filepath.Join(eye, "*"))
		if first := i / len(faces) * pictures; len(f) >= first+pictures && len(e) >= pictures {
			subjects = append(subjects, subject{f[first:][:pictures], e[:pictures]})
		}
	}
	return subjects, nil
}

// A probe is a sample with the folders that it came from.
type probe struct {
	face, eye string
	sample    *models.Sample
}

// extract leaves out pictures that give a hint.
func extract(trait *pipeline.Trait, faces, eyes []string) (probes []probe, err error) {
	for i := range faces {
		views := make(sensors.Views, 2)
		for j, file := range []string{faces[i], eyes[i]} {
			if views[j].Image, err = imagefile.Read(file); err != nil {
				return nil, err
			}
		}
		sample, err := trait.Model.Extract(views)
		if err == nil {
			probes = append(probes, probe{filepath.Dir(faces[i]), filepath.Dir(eyes[i]), sample})
		} else if !trial.IsHint(err) {
			return nil, err
		}
	}
	return probes, nil
}

// try returns strangers' scores, and prints how the others fare under the tail that was built in.
func try(trait *pipeline.Trait, subjects []subject) (strangers []float32, err error) {
	var enrolments [][]probe
	var later []probe
	for i, s := range subjects {
		next := subjects[(i+1)%len(subjects)]
		first, err1 := extract(trait, s.faces[:enrolled], s.eyes[:enrolled])
		rest, err2 := extract(trait, slices.Concat(s.faces[enrolled:], next.faces[enrolled:]), slices.Repeat(s.eyes[enrolled:], 2))
		if err := errors.Join(err1, err2); err != nil {
			return nil, err
		}
		enrolments, later = append(enrolments, first), append(later, rest...)
	}
	everyone, random := append(slices.Concat(enrolments...), later...), rand.NewChaCha8([32]byte{})
	tried, opened := map[[2]bool]int{}, map[[2]bool]int{}
	for _, own := range enrolments {
		if len(own) < trait.Model.Card().MinSamples {
			continue
		}
		var samples []*models.Sample
		for _, p := range own {
			samples = append(samples, p.sample)
		}
		rec, message, err := trait.Bind(samples, random)
		if trial.IsHint(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		matcher, err := trait.Matcher(rec, 1)
		if err != nil {
			return nil, err
		}
		for i, p := range everyone {
			switch same := [2]bool{p.face == own[0].face, p.eye == own[0].eye}; {
			case same == [2]bool{}:
				strangers = append(strangers, matcher.Score(p.sample, message))
			case i >= len(everyone)-len(later):
				if tried[same]++; matcher.Match(p.sample) != nil {
					opened[same]++
				}
			}
		}
	}
	for name, same := range map[string][2]bool{"both traits": {true, true}, "the face alone": {true, false}, "the iris alone": {false, true}} {
		fmt.Printf("%s: %s opened %d of %d\n", trait.SchemeName, name, opened[same], tried[same])
	}
	return strangers, nil
}
