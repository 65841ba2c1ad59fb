package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyprint/internal/layout"
	"keyprint/internal/synth/dataset"
	"keyprint/sensors"
)

// A set says where a trait's images are. The first subject is the user, the
// second a stranger, and the rest are the user's further enrolments.
type set struct {
	trait, name string
	sensor      sensors.Kind
	subjects    []string
	// enrol and probe are patterns inside a subject's folder.
	enrol, probe string
}

func (s set) workload() workload {
	files := func(subject int, pattern string) shots {
		found, _ := filepath.Glob(filepath.Join(s.subjects[subject], pattern)) // the patterns are well formed
		return shots{s.sensor: found}
	}
	w := workload{title: s.trait + " (" + s.name + ")", trait: s.trait, enrol: files(0, s.enrol), genuine: files(0, s.probe), impostor: files(1, s.probe)}
	for i := 2; i < min(len(s.subjects), 11); i++ {
		w.others = append(w.others, files(i, s.enrol))
	}
	return w
}

// traitSections covers every trait and scheme, or a synthetic palm if there are no real images.
func traitSections(scratch string) (all []section, err error) {
	if len(glob("data/palm-tongji/*")) == 0 {
		err := dataset.Palms(scratch, 11, 9)
		subjects, _ := filepath.Glob(filepath.Join(scratch, "*"))
		palm := set{"palm", "synthetic", sensors.Palm, subjects, "[1-5].png", "[6-9].png"}.workload()
		return append(palm.sections(), commandSection(palm), section{"the other traits", skip("real images and the models")}), err
	}
	palm := set{"palm", "Tongji", sensors.Palm, glob("data/palm-tongji/2[5-6]?"), "s1-0[1-5].jpg", "s2-0[1-5].jpg"}.workload()
	vein := set{"vein", "PolyU", sensors.Vein, glob("data/vein-polyu/0[6-7]?"), "s1-0[1-5].jpg", "s2-*"}.workload()
	iris := set{"iris", "MMU1", sensors.Iris, glob("data/iris-mmu1/[1-2]?-l"), "0[1-3].jpg", "0[45].jpg"}.workload()
	finger := set{"finger", "U.are.U", sensors.Finger, glob("data/finger-uareu/0[12][72]-*"), "0[1-5].jpg", "0[6-8].jpg"}.workload()
	face := faceWorkload()
	palm.match, palm.noMatch, palm.cold = 25, 60, 150
	face.match, face.cold, vein.match, iris.match = 25, 200, 30, 40
	face.largeName = "1920×1080 frame"
	face.large = shots{}
	face.large[sensors.Camera], err = remake(scratch, face.genuine[sensors.Camera], enlarged(fullHD))
	err = errors.Join(err, os.Setenv(layout.ModelsEnv, filepath.Join(*shared, "models")),
		palm.enlarge(scratch, 100), vein.enlarge(scratch, 10), iris.enlarge(scratch, 10), finger.enlarge(scratch, 4))

	// The papers' schemes reject many probes from another day, and take as long for an enrolled image.
	paper := func(w workload, scheme string) workload {
		w = w.under(scheme)
		w.genuine = w.enrol
		return w
	}
	for _, w := range []workload{
		palm, face, finger, vein, iris, face.with(iris), palm.with(vein), finger.under("minutiae"),
		paper(palm, "gabor-lsh"), paper(palm, "chaos-hog"), paper(vein, "chaos-hog"), paper(palm.with(vein), "chaos-hog"),
		paper(finger, "cnn-bch"), paper(face.with(iris), "deep-hash"),
	} {
		all = append(all, w.sections()...)
	}
	faces, faceErr := faceSections(scratch, face)
	return slices.Concat(all, []section{commandSection(palm)}, faces), errors.Join(err, faceErr)
}

// commandSection times the commands that decide nothing, and what the daemon then holds.
func commandSection(w workload) section {
	return section{"other commands, with a " + w.title, w.on(0, func(m *machine) (err error) {
		for _, c := range []struct {
			line, remark string
			prepare      func(int) error
		}{
			{"--help", "", nothing},
			{"list", "", nothing},
			{"reset", "", nothing},
			{"models list", "", nothing},
			{"key bench", "", m.feeding(w.genuine)},
			{"remove all", "", func(int) error { return m.enrol(w.trait, w.scheme, w.enrol) }},
			{"doctor", ", daemon not yet started", m.cold(func(int) error { return m.resetFailures() })},
			{"doctor", "", nothing},
		} {
			err = errors.Join(err, row("keyprint "+c.line+c.remark, few(), true, c.prepare, func() (bool, error) { return true, m.keyprint(strings.Fields(c.line)...) }))
		}
		return errors.Join(err, m.footprint())
	})}
}
