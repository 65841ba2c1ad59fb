package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"time"

	"keyprint/internal/imagefile"
	"keyprint/internal/synth/dataset"
	"keyprint/sensors"
)

// slowTPM is about what a discrete chip takes for a command.
const slowTPM = 100 * time.Millisecond

// A workload is one enrolment and what is shown to it.
type workload struct {
	title, trait             string
	sensor                   sensors.Kind
	enrol, genuine, impostor []string
	// large holds the genuine probes at another size.
	large     []string
	largeName string
	// others are further enrolments of the same user.
	others [][]string
}

// on runs f on a new machine that has the enrolment.
func (w workload) on(tpmDelay time.Duration, f func(*machine) error) func(context.Context) error {
	return func(ctx context.Context) error {
		return withMachine(ctx, tpmDelay, func(m *machine) error {
			if err := m.enrol(w.trait, w.sensor, w.enrol); err != nil {
				return err
			}
			return f(m)
		})
	}
}

func (w workload) sections() []section {
	return []section{
		{w.title + ", swtpm", w.on(0, w.fast)},
		{fmt.Sprintf("%s, %v added to each TPM command", w.title, slowTPM), w.on(slowTPM, func(m *machine) error { return w.pam(m, few()) })},
	}
}

func (w workload) pam(m *machine, n int) error {
	genuine := m.feeding(w.sensor, w.genuine)
	return errors.Join(
		row("PAM, match", n, true, genuine, m.viaPAM),
		row("PAM, no match", n, false, m.feeding(w.sensor, w.impostor), m.viaPAM),
		row("PAM, match, daemon not yet started", few(), true, m.cold(genuine), m.viaPAM),
	)
}

func (w workload) fast(m *machine) error {
	genuine, impostor := m.feeding(w.sensor, w.genuine), m.feeding(w.sensor, w.impostor)
	err := errors.Join(
		w.pam(m, *trials),
		row("PAM, match, "+w.largeName, *trials, true, m.feeding(w.sensor, w.large), m.viaPAM),
		row("D-Bus, match", *trials, true, genuine, m.viaDBus),
		row("D-Bus, no match", *trials, false, impostor, m.viaDBus),
		row("keyprint verify, match", *trials, true, genuine, m.viaCommand),
		row("keyprint verify, no match", *trials, false, impostor, m.viaCommand),
		m.footprint(),
		row("keyprint enroll, replacing", few(), true, nothing, func() (bool, error) {
			return true, m.enrol(w.trait, w.sensor, w.enrol)
		}),
	)
	if len(w.others) == 0 {
		return err
	}
	for _, files := range w.others {
		err = errors.Join(err, m.enrol(w.trait, w.sensor, files))
	}
	last := m.feeding(w.sensor, w.others[len(w.others)-1])
	many := fmt.Sprintf(", %d enrolments", len(w.others)+1)
	return errors.Join(err,
		row("PAM, match on the last"+many, few(), true, last, m.viaPAM),
		row("PAM, no match"+many, few(), false, impostor, m.viaPAM),
	)
}

func palmSections(scratch string) ([]section, error) {
	// The model was not fitted on these subjects.
	w := workload{title: "palm (Tongji)", trait: "palm", sensor: sensors.Palm, largeName: "1280×1280 image"}
	w.enrol, w.genuine, w.impostor = glob("data/palm-tongji/250/s1-0[1-5].jpg"), glob("data/palm-tongji/250/s2-*"), glob("data/palm-tongji/26?/s2-01.jpg")
	other := func(i int) []string { return glob(fmt.Sprintf("data/palm-tongji/%d/s1-0[1-5].jpg", 270+i)) }
	if len(w.enrol) == 0 {
		if err := dataset.Palms(scratch, 11, 9); err != nil {
			return nil, err
		}
		files := func(subject int, captures string) []string {
			found, _ := filepath.Glob(filepath.Join(scratch, fmt.Sprint(subject), captures+".png"))
			return found
		}
		w.title, w.enrol, w.genuine, w.impostor = "palm (synthetic)", files(1, "[1-5]"), files(1, "[6-9]"), files(2, "?")
		other = func(i int) []string { return files(3+i, "[1-5]") }
	}
	for i := range 9 {
		w.others = append(w.others, other(i))
	}
	var err error
	w.large, err = remake(scratch, w.genuine, enlarged(image.Pt(1280, 1280)))
	return w.sections(), err
}

// remake saves a changed copy of each file as a JPEG in dir.
func remake(dir string, files []string, change func(image.Image) image.Image) (copies []string, err error) {
	for _, file := range files {
		img, err := imagefile.Read(file)
		if err != nil {
			return nil, err
		}
		f, err := os.CreateTemp(dir, "*.jpg")
		if err != nil {
			return nil, err
		}
		if err := errors.Join(jpeg.Encode(f, change(img), &jpeg.Options{Quality: 85}), f.Close()); err != nil {
			return nil, err
		}
		copies = append(copies, f.Name())
	}
	return copies, nil
}
