package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"keyprint/internal/pipeline"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/protect"
)

// An enrolment is a subject's protected record, ready to be tried.
type enrolment struct {
	subject int
	matcher *pipeline.Matcher
	message []byte
}

func (e *enrolment) wipe() {
	e.matcher.Wipe()
	e.matcher.Record.Wipe()
	clear(e.message)
}

func (r *run) enrolAll(ctx context.Context) error {
	var wanted []int
	for i, s := range r.subjects {
		if len(s.enrol) > 0 {
			wanted = append(wanted, i)
		}
	}
	r.enrolments = make([]*enrolment, len(wanted))
	err := r.each(ctx, StageEnrol, len(wanted), func(i int) error {
		name := r.subjects[wanted[i]].name
		var err error
		r.enrolments[i], err = r.enrol(wanted[i])
		if hint, ok := errors.AsType[*models.Hint](err); ok {
			r.record(func(result *Result) { result.FailedToEnroll.add(hint, name) })
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot enrol %s: %w", name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.enrolments = slices.DeleteFunc(r.enrolments, func(e *enrolment) bool { return e == nil })
	r.result.Enrolled, r.result.ImpostorsOnly = len(r.enrolments), len(r.subjects)-len(wanted)
	for i, e := range r.enrolments {
		if e.matcher.Record.Gated {
			r.result.Gated++
		}
		if template := e.matcher.Template(e.message); template != nil {
			if i == 0 {
				r.templates = vec.NewMatrix(len(r.enrolments), len(template))
			}
			copy(r.templates.Row(i), template)
			clear(template)
		}
	}
	return nil
}

// enrol returns a *models.Hint if the subject's images will not do.
func (r *run) enrol(index int) (*enrolment, error) {
	s := r.subjects[index]
	var samples pipeline.Samples
	defer func() { samples.Wipe() }()
	var firstHint *models.Hint
	for _, c := range s.enrol {
		sample, hint, err := r.extract(c)
		switch {
		case err != nil:
			return nil, err
		case hint != nil:
			firstHint = cmp.Or(firstHint, hint)
			r.record(func(result *Result) { result.SkippedAtEnrollment.add(hint, c.String()) })
		default:
			samples = append(samples, sample)
		}
	}
	// A protocol may offer fewer images than a live enrolment would insist on.
	if len(samples) < max(min(r.Trait.Model.Card().MinSamples, len(s.enrol)), 1) {
		return nil, firstHint
	}

	// Which kind of lock a scheme makes shows only in the first one.
	if !r.keyed.Load() {
		e, err := bind(r.Trait, index, samples, s.name)
		if err != nil {
			return nil, err
		}
		if _, ok := e.matcher.Lock().(protect.Keyed); !ok {
			return e, nil
		}
		e.wipe()
		r.keyed.Store(true)
	}
	return bind(r.Trait, index, samples, sharedSeed)
}

// sharedSeed gives every keyed lock the same key. No subject has such a name.
const sharedSeed = "/"

// seeded stands in for random bytes, so that a run can be repeated.
func seeded(seed string) io.Reader { return rand.NewChaCha8(sha256.Sum256([]byte(seed))) }

func bind(trait *pipeline.Trait, subject int, samples pipeline.Samples, seed string) (*enrolment, error) {
	rec, message, err := trait.Bind(samples, seeded(seed))
	if err != nil {
		return nil, err
	}
	matcher, err := trait.Matcher(rec, 1)
	if err != nil {
		rec.Wipe()
		clear(message)
		return nil, err
	}
	return &enrolment{subject: subject, matcher: matcher, message: message}, nil
}
