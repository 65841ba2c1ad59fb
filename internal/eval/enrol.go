package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"keyprint/internal/pipeline"
	"keyprint/internal/vec"
	"keyprint/models"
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
	for _, file := range s.enrol {
		name := filepath.Join(s.name, file)
		sample, hint, err := r.extract(name)
		switch {
		case err != nil:
			return nil, err
		case hint != nil:
			firstHint = cmp.Or(firstHint, hint)
			r.record(func(result *Result) { result.SkippedAtEnrollment.add(hint, name) })
		default:
			samples = append(samples, sample)
		}
	}
	// A protocol may offer fewer images than a live enrolment would insist on.
	if len(samples) < max(min(r.Trait.Model.Card().MinSamples, len(s.enrol)), 1) {
		return nil, firstHint
	}

	// With seeded bytes a run can be repeated.
	rec, message, err := r.Trait.Bind(samples, rand.NewChaCha8(sha256.Sum256([]byte(s.name))))
	if err != nil {
		return nil, err
	}
	matcher, err := r.Trait.Matcher(rec, 1)
	if err != nil {
		rec.Wipe()
		clear(message)
		return nil, err
	}
	return &enrolment{subject: index, matcher: matcher, message: message}, nil
}
