package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"maps"
	"math"
	"os"
	"time"

	"golang.org/x/image/draw"

	"keyprint/internal/imagefile"
	"keyprint/sensors"
)

// slowTPM is about what a discrete chip takes for a command.
const slowTPM = 100 * time.Millisecond

// shots are the files that each sensor delivers.
type shots map[sensors.Kind][]string

func (s shots) with(other shots) shots {
	both := maps.Clone(s)
	maps.Copy(both, other)
	return both
}

// A workload is one enrolment and what is shown to it.
type workload struct {
	title, trait, scheme     string
	enrol, genuine, impostor shots
	// large holds the genuine probes with more pixels.
	large     shots
	largeName string
	// others are further enrolments of the same user.
	others []shots
	// match, noMatch and cold are PAM's targets in milliseconds, or zero.
	match, noMatch, cold float64
}

// anyScheme is the target for whatever has none of its own.
const anyScheme = 150

// under returns the workload with another scheme.
func (w workload) under(scheme string) workload {
	return workload{title: w.title + " under " + scheme, trait: w.trait, scheme: scheme, enrol: w.enrol, genuine: w.genuine, impostor: w.impostor, match: anyScheme}
}

// with returns the workload of two traits enrolled together.
func (w workload) with(other workload) workload {
	return workload{
		title: w.trait + "+" + other.trait, trait: w.trait + "+" + other.trait, match: anyScheme,
		enrol: w.enrol.with(other.enrol), genuine: w.genuine.with(other.genuine), impostor: w.impostor.with(other.impostor),
	}
}

// on runs f on a new machine that has the enrolment.
func (w workload) on(tpmDelay time.Duration, f func(*machine) error) func(context.Context) error {
	return func(ctx context.Context) error {
		return withMachine(ctx, tpmDelay, func(m *machine) error {
			if err := m.enrol(w.trait, w.scheme, w.enrol); err != nil {
				return err
			}
			return f(m)
		})
	}
}

func (w workload) sections() []section {
	slow := w
	slow.match, slow.noMatch, slow.cold = 0, 0, 0
	return []section{
		{w.title + ", swtpm", w.on(0, w.fast)},
		{fmt.Sprintf("%s, %v added to each TPM command", w.title, slowTPM), w.on(slowTPM, func(m *machine) error { return slow.pam(m, fewest(), fewest()) })},
	}
}

func (w workload) pam(m *machine, warm, cold int) error {
	genuine := m.feeding(w.genuine)
	return errors.Join(
		timed{"PAM, match", warm, true, w.match}.row(genuine, m.viaPAM),
		timed{"PAM, no match", warm, false, w.noMatch}.row(m.feeding(w.impostor), m.viaPAM),
		timed{"PAM, match, daemon not yet started", cold, true, w.cold}.row(m.cold(genuine), m.viaPAM),
	)
}

func (w workload) fast(m *machine) error {
	genuine, impostor, n := m.feeding(w.genuine), m.feeding(w.impostor), few()
	if w.scheme == "" {
		n = *trials
	}
	err := errors.Join(
		w.pam(m, n, few()),
		row("D-Bus, match", few(), true, genuine, m.viaDBus),
		row("D-Bus, no match", few(), false, impostor, m.viaDBus),
		row("keyprint verify, match", few(), true, genuine, m.viaCommand),
		row("keyprint verify, no match", few(), false, impostor, m.viaCommand),
		row("keyprint enroll, replacing", fewest(), true, nothing, func() (bool, error) { return true, m.enrol(w.trait, w.scheme, w.enrol) }),
	)
	if w.large != nil {
		err = errors.Join(err, row("PAM, match, "+w.largeName, few(), true, m.feeding(w.large), m.viaPAM))
	}
	if len(w.others) == 0 {
		return err
	}
	for _, files := range w.others {
		err = errors.Join(err, m.enrol(w.trait, w.scheme, files))
	}
	many := fmt.Sprintf(", %d enrolments", len(w.others)+1)
	return errors.Join(err,
		row("PAM, match on the last"+many, few(), true, m.feeding(w.others[len(w.others)-1]), m.viaPAM),
		row("PAM, no match"+many, few(), false, impostor, m.viaPAM),
	)
}

// enlarge fills in the large probes, at that many times the pixels.
func (w *workload) enlarge(scratch string, times float64) (err error) {
	w.large = shots{}
	for sensor, files := range w.genuine {
		w.large[sensor], err = remake(scratch, files, func(img image.Image) image.Image {
			size := img.Bounds().Size()
			size = image.Pt(int(float64(size.X)*math.Sqrt(times)), int(float64(size.Y)*math.Sqrt(times)))
			w.largeName = fmt.Sprintf("%d×%d image", size.X, size.Y)
			return enlarged(size)(img)
		})
	}
	return err
}

// enlarged fills the height of a frame of that size.
func enlarged(size image.Point) func(image.Image) image.Image {
	return func(img image.Image) image.Image {
		var frame draw.Image = image.NewRGBA(image.Rectangle{Max: size})
		if _, grey := img.(*image.Gray); grey {
			frame = image.NewGray(frame.Bounds())
		}
		margin := (size.X - size.Y*img.Bounds().Dx()/img.Bounds().Dy()) / 2
		draw.BiLinear.Scale(frame, image.Rect(margin, 0, size.X-margin, size.Y), img, img.Bounds(), draw.Src, nil)
		return frame
	}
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
