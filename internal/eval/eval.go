// Package eval measures a trait's error rates on a folder of images, through the
// pipeline that ships. docs/evaluation.md gives the protocol. Its results hold
// counts, scores and file names, and never an image or a vector.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/sensors"
)

// DefaultEnroll is how many images of each subject the protocol usually enrols.
const DefaultEnroll = 5

// The stages that Options.Progress hears of, in order. The last three come only with Keys or Bits.
const (
	StageEnrol = "enrolling"
	StageProbe = "probing"
	StageStudy = "enrolling again"
	StageKeys  = "drawing keys"
	StageLink  = "linking"
)

// Options say what to measure.
type Options struct {
	Trait *pipeline.Trait
	// Dir holds a folder of images for each subject.
	Dir string
	// Paired holds such a folder for each further part of Trait, in the order of its name.
	Paired []string
	// Enroll is how many images of each subject are enrolled: at least one.
	Enroll int
	// DPI is the resolution of fingerprints, or zero if it is unknown.
	DPI float64
	// Keys adds Result.Keys, and Bits adds Result.Bits. Both take time.
	Keys, Bits bool
	// Progress may be nil. Its calls never overlap, and in each stage done
	// rises from zero to total.
	Progress func(stage string, done, total int)
}

// A run is one evaluation.
type run struct {
	Options
	dirs       []string
	subjects   []person
	threshold  float32
	enrolments []*enrolment // in order of subject
	templates  vec.Matrix   // a row for each enrolment, if scores are simply cosines with them

	keyed atomic.Bool // the scheme's locks are protect.Keyed, so all get one key

	mu     sync.Mutex // guards the rest
	result *Result
}

// Run enrols the subjects and tries every probe against every enrolment. An
// image that cannot be used is counted in the result, and is no error. The same
// images always give the same result.
func Run(ctx context.Context, options Options) (*Result, error) {
	if options.Trait == nil {
		return nil, errors.New("no trait to evaluate")
	}
	if options.Enroll < 1 {
		return nil, fmt.Errorf("cannot enrol %d images of each subject: it takes at least 1", options.Enroll)
	}
	dirs := append([]string{options.Dir}, options.Paired...)
	if n := len(pipeline.Parts(options.Trait.Name)); n != len(dirs) {
		return nil, fmt.Errorf("%s takes %d of the folders, one for each trait, and was given %d", options.Trait.Name, n, len(dirs))
	}
	subjects, unpaired, err := readPeople(dirs, options.Enroll)
	if err != nil {
		return nil, err
	}
	card := options.Trait.Model.Card()
	r := &run{Options: options, dirs: dirs, subjects: subjects, threshold: card.Tail.Threshold(1)}
	r.result = &Result{
		Trait: r.Trait.Name, Model: card.Version, Scheme: r.Trait.SchemeName, Dir: r.Dir, Enroll: r.Enroll,
		Threshold: r.threshold, MessageBits: cmp.Or(r.Trait.MessageBits, card.MessageBits), Subjects: len(subjects),
		Paired: len(dirs) > 1, Dirs: dirs, Unpaired: unpaired,
	}
	defer r.wipe()
	if err := r.enrolAll(ctx); err != nil {
		return nil, err
	}
	if err := r.probeAll(ctx); err != nil {
		return nil, err
	}
	r.result.finish()
	if r.Keys || r.Bits {
		r.result.aided = aided(r.Trait.Model)
		r.result.askedKeys, r.result.askedBits = r.Keys, r.Bits
		if err := r.studyAll(ctx); err != nil {
			return nil, err
		}
	}
	return r.result, nil
}

// each calls do for every i below total, on all cores, until one call fails.
// A stage with no name shows no progress.
func (r *run) each(ctx context.Context, stage string, total int, do func(i int) error) error {
	done := -1
	advance := func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if done++; r.Progress != nil && stage != "" {
			r.Progress(stage, done, total)
		}
	}
	advance()
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error {
			for ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= total {
					return nil
				}
				if err := do(i); err != nil {
					return err
				}
				advance()
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// record changes the result under its lock.
func (r *run) record(change func(*Result)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(r.result)
}

// extract returns a sample, or a hint if the fault is the images', or an error
// if it is the model's. A file that cannot be read is a sensor that showed nothing.
func (r *run) extract(c capture) (*models.Sample, *models.Hint, error) {
	views := make(sensors.Views, len(c))
	var unreadable error
	for i, name := range c {
		if img, err := imagefile.Read(filepath.Join(r.dirs[i], name)); err == nil {
			views[i] = sensors.Frame{Image: img, DPI: r.DPI}
		} else {
			unreadable = err
		}
	}
	if !slices.ContainsFunc(views, func(f sensors.Frame) bool { return f.Image != nil }) {
		return nil, &models.Hint{Code: "unreadable", Text: unreadable.Error()}, nil
	}
	frame := views[0]
	if len(views) > 1 {
		frame = sensors.Frame{Image: views, DPI: r.DPI}
	}
	sample, err := r.Trait.Extract(frame)
	if hint, ok := errors.AsType[*models.Hint](err); ok {
		return nil, hint, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", filepath.Join(r.Dir, c.String()), err)
	}
	return sample, nil, nil
}

func (r *run) wipe() {
	for _, e := range r.enrolments {
		if e != nil {
			e.wipe()
		}
	}
	clear(r.templates.Data)
}
