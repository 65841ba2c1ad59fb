package pipeline

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"

	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/protect"
	"keyprint/sensors"
)

// Protect binds a new key to the samples of one enrolment. It fills in what
// Meta says of the trait; the caller adds the owner and the sensor, and wipes
// the record. The error is a *models.Hint if other samples might do.
func (t *Trait) Protect(samples []*models.Sample) (*record.Open, error) {
	template, err := t.Model.Template(samples)
	if err != nil {
		return nil, err
	}
	defer clear(template)
	return t.bind(template, len(samples))
}

// maxOldWeight keeps added samples from vanishing beside many earlier ones.
const maxOldWeight = 2

// Extend returns a record of old's template and the samples together, one of
// which must open old. It is still one template, so the threshold and the
// false accept rate stay as they were. The caller wipes it.
func (t *Trait) Extend(old *record.Open, samples Samples, enrolments int) (*record.Open, error) {
	template := t.recover(old, samples, enrolments)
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
	added, err := t.Model.Template(posed)
	if err != nil {
		return nil, err
	}
	defer clear(added)
	vec.AddScaled(added, min(float32(old.Samples)/float32(len(samples)), maxOldWeight), template)
	vec.Normalize(added)
	return t.bind(added, old.Samples+len(samples))
}

func (t *Trait) bind(template []float32, samples int) (*record.Open, error) {
	card := t.Model.Card()
	helper, message, err := t.Scheme.Bind(template, card.MessageBits, rand.Reader)
	if err != nil {
		return nil, err
	}
	defer clear(message)
	rec := &record.Open{
		Meta:   record.Meta{Trait: t.Name, Model: card.Version, Scheme: t.SchemeName, Samples: samples},
		Secret: secret.Random(record.KeySize),
		Helper: secret.Take(helper),
	}
	key := rec.Key(message)
	defer key.Wipe()
	rec.PublicKey = key.Public()
	return rec, nil
}

// A Matcher tries samples on one unsealed enrolment. Its owner calls Wipe.
type Matcher struct {
	Record    *record.Open
	lock      protect.Lock
	threshold float32
}

// Matcher prepares an enrolment, which stays the caller's. A frame's false
// accept rate is shared equally among that many enrolments, and so is the
// search, which the higher threshold makes easier.
func (t *Trait) Matcher(rec *record.Open, enrolments int) (*Matcher, error) {
	card := t.Model.Card()
	if rec.Model != card.Version {
		return nil, fmt.Errorf("it was made with the model %q, and this release has %q: enrol again", rec.Model, card.Version)
	}
	lock, err := t.Scheme.Parse(rec.Helper.Expose())
	if err != nil {
		return nil, err
	}
	return &Matcher{Record: rec, lock: lock.Hurried(1 / float64(enrolments)), threshold: card.Tail.Threshold(enrolments)}, nil
}

// Matcher prepares an enrolment under the trait and scheme that it names.
func (l *Library) Matcher(rec *record.Open, sensor sensors.Info, enrolments int) (*Matcher, error) {
	t, err := l.Trait(rec.Trait, rec.Scheme, sensor)
	if err != nil {
		return nil, err
	}
	return t.Matcher(rec, enrolments)
}

// Match returns the enrolment's key if the sample gives it back, and else nil.
// Calls may run concurrently.
func (m *Matcher) Match(sample *models.Sample) *record.Key {
	message := m.release(sample)
	if message == nil {
		return nil
	}
	defer clear(message)
	return m.Record.Key(message)
}

// glance returns a view of the matcher that finds only easy matches, at once.
func (m *Matcher) glance() *Matcher {
	const share = 0.008
	return &Matcher{Record: m.Record, lock: m.lock.Hurried(share), threshold: m.threshold}
}

// Template returns the enrolled vector if the sample matches, and else nil.
// The caller wipes it.
func (m *Matcher) Template(sample *models.Sample) []float32 {
	message := m.release(sample)
	if message == nil {
		return nil
	}
	defer clear(message)
	return m.lock.Template(message)
}

func (m *Matcher) release(sample *models.Sample) []byte {
	return m.lock.Release(sample.Candidates, m.threshold, func(message []byte) bool {
		key := m.Record.Key(message)
		defer key.Wipe()
		return subtle.ConstantTimeCompare(key.Public(), m.Record.PublicKey) == 1
	})
}

// Wipe erases the matcher's copy of the helper data.
func (m *Matcher) Wipe() { m.lock.Wipe() }
