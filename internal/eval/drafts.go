package eval

import (
	"errors"
	"io"
	"slices"

	"keyprint/internal/pipeline"
	"keyprint/models"
	"keyprint/models/fusion"
	"keyprint/protect"
	"keyprint/protect/softbch"
)

// A draft is an enrolment that has no key yet, so that many can be drawn for it.
// It has a template for each trait that the default scheme fuses, and else one.
type draft [][]float32

func wipeDrafts(drafts ...draft) {
	for _, template := range slices.Concat(drafts...) {
		clear(template)
	}
}

// draftsOf makes one for each key, or none if the model refuses any. They
// share samples only where each would else have fewer than an enrolment needs.
func (r *run) draftsOf(samples pipeline.Samples) (drafts []draft, shared bool, err error) {
	size := min(max(len(samples)/keyCount, r.Trait.Model.Card().MinSamples, 1), r.Enroll, len(samples))
	ring := slices.Concat(samples, samples)
	for k := range keyCount {
		d, err := newDraft(r.Trait.Model, slices.Clone(ring[k*len(samples)/keyCount:][:size]))
		if drafts = append(drafts, d); err != nil {
			wipeDrafts(drafts...)
			if _, hint := errors.AsType[*models.Hint](err); hint || errors.Is(err, models.ErrTooLittle) {
				err = nil
			}
			return nil, false, err
		}
	}
	return drafts, size*keyCount > len(samples), nil
}

func newDraft(model models.Extractor, samples pipeline.Samples) (d draft, err error) {
	if len(samples) == 0 {
		return nil, models.ErrTooLittle
	}
	switch model := model.(type) {
	case models.Model:
		template, err := model.Template(samples)
		return draft{template}, err
	case models.Aligner:
		template, aid, err := model.Join(samples)
		clear(aid)
		return draft{template}, err
	case fusion.Model:
		for i, part := range model {
			var own pipeline.Samples
			for _, s := range samples {
				if seen := s.Detail.(fusion.Parts)[i]; seen != nil {
					own = append(own, seen)
				}
			}
			more, err := newDraft(part, own)
			if d = append(d, more...); err != nil {
				return d, err
			}
		}
		return d, nil
	}
	return nil, models.ErrTooLittle
}

// lockOf draws a key for a draft.
func (r *run) lockOf(d draft, random io.Reader) (protect.Lock, error) {
	parts, fused := r.Trait.Model.(fusion.Model)
	if !fused {
		helper, message, err := r.Trait.Scheme.Bind(d[0], r.result.MessageBits, random)
		if clear(message); err != nil {
			return nil, err
		}
		defer clear(helper)
		return r.Trait.Scheme.Parse(helper)
	}
	schemes := make([]softbch.Scheme, len(parts))
	for i, part := range parts {
		_, schemes[i].Blocks = part.(models.Aligner)
	}
	helper, message, err := softbch.Fuse(schemes, d, r.result.MessageBits, random)
	if clear(message); err != nil {
		return nil, err
	}
	defer clear(helper)
	all, err := softbch.ParseFused(helper, len(parts))
	if err != nil {
		return nil, err
	}
	return all.Alone(), nil
}

// aided reports whether a model's records hold an alignment aid.
func aided(model models.Extractor) bool {
	parts, _ := model.(fusion.Model)
	_, aligns := model.(models.Aligner)
	return aligns || slices.ContainsFunc(parts, aided)
}
