package pipeline

import (
	"errors"
	"slices"

	"keyprint/models"
	"keyprint/models/fusion"
	"keyprint/protect"
)

// A lock is an enrolment's helper data, ready for samples. Each kind of model has its own.
type lock interface {
	// release returns the message if the sample reaches the threshold and confirm
	// accepts it. effort is the share of a full search to make.
	release(sample *models.Sample, threshold float32, effort float64, confirm func([]byte) bool) []byte
	// score is what release holds against the threshold.
	score(sample *models.Sample, message []byte) float32
	// protection is the scheme's part of the lock, or nil.
	protection() protect.Lock
	Wipe()
}

func (t *Trait) parse(helper []byte) (lock, error) {
	if all, ok := t.Model.(fusion.Model); ok {
		return parseFused(all, helper)
	}
	if t.Scheme == nil {
		reference, err := t.Model.(models.Matcher).ParseReference(helper)
		return gate{reference}, err
	}
	aligner, ok := t.Model.(models.Aligner)
	if !ok {
		l, err := t.Scheme.Parse(helper)
		return plainLock{l}, err
	}
	aid, rest, err := aligner.ParseAid(helper)
	if err != nil {
		return nil, err
	}
	l, err := t.Scheme.Parse(rest)
	guide, _ := l.(protect.Guide)
	if err == nil {
		if err = fits(aid, guide); err != nil {
			l.Wipe()
		}
	}
	if err != nil {
		aid.Wipe()
		return nil, err
	}
	return alignedLock{guide, aid}, nil
}

func fits(aid models.Aid, guide protect.Guide) error {
	if guide == nil || guide.Dimensions() != aid.Dimensions() {
		return errors.New("the helper data does not fit its alignment aid")
	}
	return nil
}

// A plainLock serves a models.Model.
type plainLock struct{ protect.Lock }

func (l plainLock) release(sample *models.Sample, threshold float32, effort float64, confirm func([]byte) bool) []byte {
	if search, ok := l.Lock.(protect.Search); ok {
		return search.Hurried(effort).Release(sample.Candidates, threshold, confirm)
	}
	return l.Release(sample.Candidates, threshold, confirm)
}

func (l plainLock) score(sample *models.Sample, message []byte) float32 {
	return l.Score(sample.Candidates, message)
}

func (l plainLock) protection() protect.Lock { return l.Lock }

// An alignedLock serves a models.Aligner.
type alignedLock struct {
	guide protect.Guide
	aid   models.Aid
}

func (l alignedLock) release(sample *models.Sample, threshold float32, effort float64, confirm func([]byte) bool) []byte {
	candidates, promising := l.aid.Candidates(sample, l.guide.Support)
	defer clear(candidates.Data)
	if !promising {
		effort = min(effort, glanceEffort)
	}
	weighed := candidates
	weighed.Data = slices.Clone(candidates.Data)
	defer clear(weighed.Data)
	for i := range weighed.Rows {
		l.aid.Weigh(weighed.Row(i), l.guide.Support)
	}
	least := threshold / l.aid.Worth()
	return l.guide.Hurried(effort).Release(weighed, least, func(message []byte) bool {
		return confirm(message) && l.guide.Score(candidates, message) >= least
	})
}

func (l alignedLock) score(sample *models.Sample, message []byte) float32 {
	candidates, _ := l.aid.Candidates(sample, l.guide.Support)
	defer clear(candidates.Data)
	return l.guide.Score(candidates, message) * l.aid.Worth()
}

func (l alignedLock) protection() protect.Lock { return l.guide }

func (l alignedLock) Wipe() {
	l.guide.Wipe()
	l.aid.Wipe()
}

// A gate serves a models.Matcher. Its message is no secret: the record's own secret is the key.
type gate struct{ models.Reference }

var gateMessage = []byte("gated")

func (g gate) release(sample *models.Sample, threshold float32, _ float64, confirm func([]byte) bool) []byte {
	if g.Score(sample) >= threshold && confirm(gateMessage) {
		return slices.Clone(gateMessage)
	}
	return nil
}

func (g gate) score(sample *models.Sample, _ []byte) float32 { return g.Score(sample) }

func (gate) protection() protect.Lock { return nil }
