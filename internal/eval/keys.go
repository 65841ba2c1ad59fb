package eval

import (
	"context"
	"math"
	"slices"

	"keyprint/models/fusion"
	"keyprint/protect"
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

// measureKeys returns nil unless two subjects have their six records.
func (r *run) measureKeys(ctx context.Context, studies []*study) (*Keys, error) {
	studies = slices.DeleteFunc(slices.Clone(studies), func(s *study) bool { return s.drafts == nil })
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
	err = r.each(ctx, "", len(studies), func(i int) error {
		for j := range first {
			tally := &k.unknown
			if j == i {
				tally = &k.revoked
			}
			for _, record := range first[j] {
				score := r.present(record, studies[i].enrolment)
				r.record(func(*Result) { tally.add(score) })
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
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

// present scores a protected template against an enrolment, as it is. Fused
// traits have a score of their own, for which each is given the whole's cosine.
func (r *run) present(record protect.Lock, e *enrolment) float32 {
	score := e.matcher.Lock().Link(record, false)
	if parts, ok := r.Trait.Model.(fusion.Model); ok {
		return parts.Score(slices.Repeat([]float32{score}, len(parts)))
	}
	return score
}
