package eval

import (
	"context"
	"fmt"
	"slices"

	"keyprint/internal/pipeline"
)

// maxStudied bounds the subjects of the measures that enrol each many times.
const maxStudied = 100

// A study is what Options.Keys and Options.Bits take from one enrolled subject.
type study struct {
	enrolment *enrolment
	drafts    []draft // one for each key, or none
	shared    bool    // the drafts have images in common
	bits      []BitsPoint
}

// studyAll extracts each image once for both measures.
func (r *run) studyAll(ctx context.Context) error {
	var studies []*study
	for _, e := range spread(r.enrolments, maxStudied) {
		studies = append(studies, &study{enrolment: e})
	}
	defer func() {
		for _, s := range studies {
			wipeDrafts(s.drafts...)
		}
	}()
	err := r.each(ctx, StageStudy, len(studies), func(i int) error {
		if err := r.study(ctx, studies[i]); err != nil {
			return fmt.Errorf("cannot enrol %s again: %w", r.subjects[studies[i].enrolment.subject].name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if r.Bits {
		r.result.Bits = sumBits(studies)
	}
	if r.Keys {
		r.result.Keys, err = r.measureKeys(ctx, studies)
	}
	return err
}

func (r *run) study(ctx context.Context, s *study) error {
	matcher, who := s.enrolment.matcher, r.subjects[s.enrolment.subject]
	keys, bits := r.Keys && matcher.Lock() != nil, r.Bits && !matcher.Record.Gated
	if !keys && !bits {
		return nil
	}
	if !keys {
		who.probe = spread(who.probe, bitsProbes)
	}
	enrol, err := r.usable(who.enrol)
	defer enrol.Wipe()
	if err != nil {
		return err
	}
	probes, err := r.usable(spread(who.probe, keyCount*r.Enroll))
	defer probes.Wipe()
	if err != nil {
		return err
	}
	if keys {
		if s.drafts, s.shared, err = r.draftsOf(slices.Concat(enrol, probes)); err != nil {
			return err
		}
	}
	if bits {
		s.bits = r.tryLengths(ctx, s.enrolment.subject, enrol, spread(probes, bitsProbes))
	}
	return ctx.Err()
}

// usable returns the samples of those captures that give one.
func (r *run) usable(captures []capture) (samples pipeline.Samples, err error) {
	for _, c := range captures {
		sample, _, err := r.extract(c)
		if err != nil {
			return samples, err
		}
		if sample != nil {
			samples = append(samples, sample)
		}
	}
	return samples, nil
}

// spread returns at most n of the list, evenly spaced.
func spread[T any](list []T, n int) []T {
	picked := make([]T, min(n, len(list)))
	for i := range picked {
		picked[i] = list[i*len(list)/len(picked)]
	}
	return picked
}
