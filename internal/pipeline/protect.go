package pipeline

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"slices"

	"keyprint/internal/api"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/fusion"
	"keyprint/protect/softbch"
)

// Protect binds a new key to the samples of one enrolment. It fills in what
// Meta says of the trait; the caller adds the owner and the sensor, and wipes
// the record. The error is a *models.Hint if other samples might do.
// earlier holds the same user's records, with those that it replaces first.
func (t *Trait) Protect(samples []*models.Sample, earlier ...*record.Open) (*record.Open, error) {
	rec, message, err := t.Bind(samples, t.randomAfter(earlier...))
	clear(message)
	return rec, err
}

// randomAfter keeps the rotation of the first record that is of this trait, so that
// two unsealed records do not solve each other. A finger's blocks and code change with each enrolment.
func (t *Trait) randomAfter(earlier ...*record.Open) io.Reader {
	if t.SchemeName != DefaultScheme || slices.Contains(Parts(t.Name), Finger) {
		return rand.Reader
	}
	for _, old := range earlier {
		if old.Trait == t.Name && old.Scheme == DefaultScheme && old.Model == t.Model.Card().Version {
			return softbch.Again(old.Helper.Expose(), rand.Reader)
		}
	}
	return rand.Reader
}

// Bind is Protect for those who measure: it draws the scheme's bytes from
// random, and also returns the hidden message.
func (t *Trait) Bind(samples []*models.Sample, random io.Reader) (rec *record.Open, message []byte, err error) {
	if all, ok := t.Model.(fusion.Model); ok {
		return t.fuse(all, samples, random)
	}
	if t.Scheme == nil {
		return t.gate(t.Model.(models.Matcher), samples)
	}
	vector, aid, err := template(t.Model, samples)
	defer clear(vector)
	defer clear(aid)
	if matcher, ok := t.Model.(models.Matcher); ok && errors.Is(err, models.ErrTooLittle) {
		return t.gate(matcher, samples)
	}
	if err != nil {
		return nil, nil, err
	}
	return t.bind(vector, aid, len(samples), random)
}

// template returns an aid only for a models.Aligner.
func template(model models.Extractor, samples []*models.Sample) (vector []float32, aid []byte, err error) {
	if aligner, ok := model.(models.Aligner); ok {
		return aligner.Join(samples)
	}
	vector, err = model.(models.Model).Template(samples)
	return vector, nil, err
}

func (t *Trait) messageBits() int { return cmp.Or(t.MessageBits, t.Model.Card().MessageBits) }

func (t *Trait) gate(matcher models.Matcher, samples []*models.Sample) (*record.Open, []byte, error) {
	reference, err := matcher.Reference(samples)
	if err != nil {
		return nil, nil, err
	}
	rec := t.record(reference, gateMessage, len(samples))
	rec.Scheme, rec.Gated = MinutiaeScheme, true
	return rec, slices.Clone(gateMessage), nil
}

// maxOldWeight keeps added samples from vanishing beside many earlier ones.
const maxOldWeight = 2

// Extend returns a record of old's template and the samples together, one of
// which must open old. It is still one template, so the threshold and the
// false accept rate stay as they were. The caller wipes it.
func (t *Trait) Extend(old *record.Open, samples Samples, enrolments int) (*record.Open, error) {
	model, ok := t.Model.(models.Model)
	if !ok || old.Scheme != DefaultScheme || t.SchemeName != DefaultScheme {
		return nil, api.Invalid.Errorf("nothing can be added to %s: enrol it again", old.ID())
	}
	template := t.recoverTemplate(old, samples, enrolments)
	if template == nil {
		return nil, errors.New("the samples do not match the enrolment")
	}
	defer clear(template)
	// The model, given the samples in the old template's pose, weighs them and drops a stray.
	posed := make(Samples, len(samples))
	for i, s := range samples {
		row, _ := s.Candidates.Nearest(template)
		posed[i] = &models.Sample{Candidates: vec.Matrix{Rows: 1, Cols: len(template), Data: s.Candidates.Row(row)}}
	}
	added, err := model.Template(posed)
	if err != nil {
		return nil, err
	}
	defer clear(added)
	vec.AddScaled(added, min(float32(old.Samples)/float32(len(samples)), maxOldWeight), template)
	vec.Normalize(added)
	rec, message, err := t.bind(added, nil, old.Samples+len(samples), t.randomAfter(old))
	clear(message)
	return rec, err
}

func (t *Trait) bind(template []float32, aid []byte, samples int, random io.Reader) (*record.Open, []byte, error) {
	helper, message, err := t.Scheme.Bind(template, t.messageBits(), random)
	if err != nil {
		return nil, nil, err
	}
	defer clear(helper)
	return t.record(slices.Concat(aid, helper), message, samples), message, nil
}

// record takes over the helper data.
func (t *Trait) record(helper, message []byte, samples int) *record.Open {
	rec := &record.Open{
		Trait: t.Name, Model: t.Model.Card().Version, Scheme: t.SchemeName, Samples: samples, Gated: t.Scheme != nil && t.Scheme.Gated(),
		Secret: secret.Random(record.KeySize),
		Helper: secret.Take(helper),
	}
	key := rec.Key(message)
	defer key.Wipe()
	rec.PublicKey = key.Public()
	return rec
}
