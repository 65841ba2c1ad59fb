package eval

import (
	"context"
	"errors"
	"math"
	"slices"

	"keyprint/internal/pipeline"
	"keyprint/models"
)

// keyCount is how many records each subject has at a time.
const keyCount = 6

// Keys holds what depends on who knows a key.
type Keys struct {
	// Subjects have six records each. SharedImages counts those with too few images to keep them apart.
	Subjects     int `json:"subjects"`
	SharedImages int `json:"shared_images"`
	// Stolen is the ordinary run: an impostor's sample meets the enrolment's own key.
	Stolen Scores `json:"stolen_key"`
	// Unknown tries other subjects' records, made under other keys, on each enrolment.
	Unknown Scores `json:"unknown_key"`
	// Revoked tries the subject's own records, made under other keys.
	Revoked Scores `json:"revoked"`
	// Revocable means that those score no better than impostors do.
	Revocable bool `json:"revocable"`

	LinkUnknown *Linkability `json:"linkability_keys_unknown"`
	LinkStolen  *Linkability `json:"linkability_keys_stolen"`

	unknown, revoked histogram
}

// templatesOf makes one for each key, or none if the model refuses any. They
// share samples only where each would else have fewer than an enrolment needs.
func (r *run) templatesOf(samples pipeline.Samples) (templates [][]float32, shared bool, err error) {
	size := min(max(len(samples)/keyCount, r.Trait.Model.Card().MinSamples, 1), r.Enroll, len(samples))
	ring := slices.Concat(samples, samples)
	for k := range keyCount {
		group := slices.Clone(ring[k*len(samples)/keyCount:][:size])
		var template []float32
		switch model := r.Trait.Model.(type) {
		case models.Model:
			template, err = model.Template(group)
		case models.Aligner:
			var aid []byte
			template, aid, err = model.Join(group)
			clear(aid)
		}
		if err != nil {
			for _, template := range templates {
				clear(template)
			}
			if _, hint := errors.AsType[*models.Hint](err); hint || errors.Is(err, models.ErrTooLittle) {
				err = nil
			}
			return nil, false, err
		}
		templates = append(templates, template)
	}
	return templates, size*keyCount > len(samples), nil
}

// measureKeys returns nil unless two subjects have their six records.
func (r *run) measureKeys(ctx context.Context, studies []*study) (*Keys, error) {
	studies = slices.DeleteFunc(slices.Clone(studies), func(s *study) bool { return s.templates == nil })
	if len(studies) < 2 {
		return nil, nil
	}
	k := &Keys{Subjects: len(studies)}
	for _, s := range studies {
		if s.shared {
			k.SharedImages++
		}
	}
	first, err := r.drawLocks(ctx, StageKeys, studies, 0)
	defer first.wipe()
	if err != nil {
		return nil, err
	}
	for i, s := range studies {
		for key := range keyCount {
			k.revoked.add(s.enrolment.matcher.Lock().Link(first[i][key], false))
			for j := range first {
				if j != i {
					k.unknown.add(s.enrolment.matcher.Lock().Link(first[j][key], false))
				}
			}
		}
	}
	k.Stolen, k.Unknown, k.Revoked = r.result.scores(&r.result.impostorScores), r.result.scores(&k.unknown), r.result.scores(&k.revoked)
	// Three standard errors allow for chance.
	k.Revocable = k.Revoked.Mean <= max(k.Stolen.Mean, k.Unknown.Mean)+3*k.Revoked.SD/math.Sqrt(float64(k.Revoked.Trials))

	if k.LinkUnknown, err = r.linkUnknown(ctx, studies, first); err != nil {
		return nil, err
	}
	k.LinkStolen, err = r.linkStolen(ctx, first)
	return k, err
}
