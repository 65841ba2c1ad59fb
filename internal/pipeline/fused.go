package pipeline

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"keyprint/internal/record"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/fusion"
	"keyprint/protect"
	"keyprint/protect/softbch"
	"keyprint/sensors"
)

// fusedSystem is the default scheme for any traits together.
func fusedSystem(trait string) system {
	return system{trait, DefaultScheme, func(l *Library, sensor sensors.Info) (models.Extractor, error) {
		var all fusion.Model
		for _, part := range Parts(trait) {
			t, err := l.Trait(part, DefaultScheme, sensor)
			if err != nil {
				return nil, err
			}
			all = append(all, t.Model)
		}
		return all, nil
	}, softbch.Scheme{}}
}

var errTooLittle = &models.Hint{Code: "too-little", Text: "the reader shows too little of the finger to join it with another trait: enrol it by itself"}

// fuse binds one key to a template of each trait. The helper data starts with the aids of those that have one.
func (t *Trait) fuse(all fusion.Model, samples Samples, random io.Reader) (*record.Open, []byte, error) {
	schemes, templates, pieces := make([]softbch.Scheme, len(all)), make([][]float32, len(all)), make([][]byte, len(all)+1)
	defer func() {
		for i := range templates {
			clear(templates[i])
		}
		for i := range pieces {
			clear(pieces[i])
		}
	}()
	for i, name := range Parts(t.Name) {
		var own Samples
		var lacks *models.Hint
		for _, s := range samples {
			if part := s.Detail.(fusion.Parts)[i]; part != nil {
				own = append(own, part)
			}
			lacks = cmp.Or(lacks, s.Lacks)
		}
		if 2*len(own) < len(samples) {
			return nil, nil, lacks
		}
		s, err := find(name, DefaultScheme)
		if err == nil {
			schemes[i] = s.protection.(softbch.Scheme)
			templates[i], pieces[i], err = template(all[i], own)
		}
		if errors.Is(err, models.ErrTooLittle) {
			err = errTooLittle
		}
		if err != nil {
			return nil, nil, err
		}
	}
	helper, message, err := softbch.Fuse(schemes, templates, t.messageBits(), random)
	if err != nil {
		return nil, nil, err
	}
	pieces[len(all)] = helper
	return t.record(slices.Concat(pieces...), message, len(samples)), message, nil
}

// A fusedLock serves a fusion.Model.
type fusedLock struct {
	*softbch.Fused
	model fusion.Model
	aids  []models.Aid // nil for a trait that has none
}

func parseFused(all fusion.Model, helper []byte) (_ lock, err error) {
	l := &fusedLock{model: all, aids: make([]models.Aid, len(all))}
	for i, part := range all {
		if aligner, ok := part.(models.Aligner); ok && err == nil {
			l.aids[i], helper, err = aligner.ParseAid(helper)
		}
	}
	if err == nil {
		l.Fused, err = softbch.ParseFused(helper, len(all))
	}
	for i, aid := range l.aids {
		if aid != nil && err == nil {
			err = fits(aid, l.Guide(i))
		}
	}
	if err != nil {
		l.Wipe()
		return nil, err
	}
	return l, nil
}

// align returns each trait's candidates, and what wipes those that it made.
func (l *fusedLock) align(sample *models.Sample) ([]vec.Matrix, func()) {
	candidates := make([]vec.Matrix, len(l.aids))
	for i, part := range sample.Detail.(fusion.Parts) {
		switch {
		case part == nil:
		case l.aids[i] == nil:
			candidates[i] = part.Candidates
		default:
			candidates[i], _ = l.aids[i].Candidates(part, l.Guide(i).Support)
		}
	}
	return candidates, func() {
		for i, aid := range l.aids {
			if aid != nil {
				clear(candidates[i].Data)
			}
		}
	}
}

func (l *fusedLock) scoreOf(candidates []vec.Matrix, message []byte) float32 {
	scores := l.Cosines(candidates, message)
	for i, aid := range l.aids {
		if aid != nil {
			scores[i] *= aid.Worth()
		}
	}
	return l.model.Score(scores)
}

func (l *fusedLock) score(sample *models.Sample, message []byte) float32 {
	candidates, wipe := l.align(sample)
	defer wipe()
	return l.scoreOf(candidates, message)
}

func (l *fusedLock) release(sample *models.Sample, threshold float32, effort float64, confirm func([]byte) bool) []byte {
	candidates, wipe := l.align(sample)
	defer wipe()
	// A search matters only for samples near their trait's own threshold.
	expected := make([]float32, len(l.model))
	for i, part := range l.model {
		expected[i] = part.Card().Tail.Threshold(1)
	}
	combined := l.Combine(candidates, expected)
	defer clear(combined.Data)
	return l.Whole().Hurried(effort).Release(combined, 0, func(message []byte) bool {
		return confirm(message) && l.scoreOf(candidates, message) >= threshold
	})
}

func (l *fusedLock) protection() protect.Lock { return l.Whole() }

func (l *fusedLock) Wipe() {
	if l.Fused != nil {
		l.Fused.Wipe()
	}
	for _, aid := range l.aids {
		if aid != nil {
			aid.Wipe()
		}
	}
}
