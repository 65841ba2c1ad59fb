package pipeline

import (
	"crypto/subtle"
	"fmt"
	"slices"

	"keyprint/internal/record"
	"keyprint/models"
	"keyprint/protect"
	"keyprint/sensors"
)

// A Matcher tries samples on one unsealed enrolment. Its owner calls Wipe.
type Matcher struct {
	Record    *record.Open
	lock      lock
	threshold float32
	effort    float64
}

// Matcher prepares an enrolment, which stays the caller's. A frame's false
// accept rate is shared equally among that many enrolments, and so is the
// search, which the higher threshold makes easier.
func (t *Trait) Matcher(rec *record.Open, enrolments int) (*Matcher, error) {
	card := t.Model.Card()
	if rec.Model != card.Version {
		return nil, fmt.Errorf("it was made with the model %q, and this release has %q: enrol again", rec.Model, card.Version)
	}
	if rec.Scheme != t.SchemeName {
		s, err := find(t.Name, rec.Scheme)
		if err != nil {
			return nil, err
		}
		t = &Trait{Model: t.Model, Scheme: s.protection}
	}
	lock, err := t.parse(rec.Helper.Expose())
	if err != nil {
		return nil, err
	}
	return &Matcher{Record: rec, lock: lock, threshold: card.Tail.Threshold(enrolments), effort: 1 / float64(enrolments)}, nil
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

// glanceEffort covers the decoder's first two rounds.
const glanceEffort = 0.008

// searchesLong reports whether a stranger costs much more than a glance does.
// Aligning a finger, or a verdict's comparison, would only be done twice.
func (m *Matcher) searchesLong() bool {
	_, aligned := m.lock.(alignedLock)
	_, searches := m.Lock().(protect.Search)
	return searches && !aligned
}

// glance returns a view of the matcher that finds only easy matches, at once.
func (m *Matcher) glance() *Matcher {
	view := *m
	view.effort *= glanceEffort
	return &view
}

// Score returns what Match holds against the threshold, for one who knows the message.
func (m *Matcher) Score(sample *models.Sample, message []byte) float32 {
	return m.lock.score(sample, message)
}

// Template returns the enrolled vector, which the caller wipes, if a score is
// simply a candidate's cosine with it. Otherwise it returns nil.
func (m *Matcher) Template(message []byte) []float32 {
	if plain, ok := m.lock.(plainLock); ok {
		if search, ok := plain.Lock.(protect.Search); ok {
			return search.Template(message)
		}
	}
	return nil
}

// Lock returns the scheme's part of the enrolment, for those who measure. A finger's gated fallback has none.
func (m *Matcher) Lock() protect.Lock { return m.lock.protection() }

func (m *Matcher) release(sample *models.Sample) []byte {
	return m.lock.release(sample, m.threshold, m.effort, func(message []byte) bool {
		key := m.Record.Key(message)
		defer key.Wipe()
		return subtle.ConstantTimeCompare(key.Public(), m.Record.PublicKey) == 1
	})
}

// Wipe erases the matcher's copy of the helper data.
func (m *Matcher) Wipe() { m.lock.Wipe() }

// Recognises reports whether any of the samples opens one of that many enrolments.
func (t *Trait) Recognises(rec *record.Open, samples Samples, enrolments int) bool {
	return t.reopen(rec, samples, enrolments, func(*Matcher, []byte) {})
}

// recoverTemplate returns the enrolled vector if a sample opens the record, and else nil.
func (t *Trait) recoverTemplate(rec *record.Open, samples Samples, enrolments int) (template []float32) {
	t.reopen(rec, samples, enrolments, func(m *Matcher, message []byte) { template = m.Template(message) })
	return template
}

func (t *Trait) reopen(rec *record.Open, samples Samples, enrolments int, use func(m *Matcher, message []byte)) bool {
	m, err := t.Matcher(rec, enrolments*len(samples))
	if err != nil {
		return false
	}
	defer m.Wipe()
	return slices.ContainsFunc(samples, func(s *models.Sample) bool {
		message := m.release(s)
		defer clear(message)
		if message != nil {
			use(m, message)
		}
		return message != nil
	})
}
