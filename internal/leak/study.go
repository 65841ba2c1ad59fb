package main

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/protect"
	"keyprint/protect/softbch"
)

// A study runs every analysis on records of one set's subjects.
type study struct {
	trait      *pipeline.Trait
	subjects   []subject
	population *population // nil for an Aligner
	bytes      io.Reader
	rng        *rand.Rand
	table
}

// run studies up to that many subjects, drawn at random.
func (s *study) run(records int) error {
	if model, ok := s.trait.Model.(models.Model); ok {
		people, err := vectorsOf(model, s.subjects, s.rng)
		if err != nil {
			return err
		}
		s.population = newPopulation(people)
	}
	for _, i := range s.rng.Perm(len(s.subjects)) {
		owner := s.subjects[i]
		if records == 0 || !owner.unseen || len(owner.samples) < enrolled {
			continue
		}
		first, second := owner.sittings()
		rec, h, err := s.enrol(first, s.bytes)
		if err != nil {
			return err
		}
		if h == nil {
			continue
		}
		records--
		if err := errors.Join(s.alone(rec, h, owner.person), s.together(rec, h, second)); err != nil {
			return err
		}
	}
	return nil
}

// enrol returns nothing for samples that are refused, or whose record is gated.
func (s *study) enrol(samples pipeline.Samples, random io.Reader) (*record.Open, *held, error) {
	rec, message, err := s.trait.Bind(samples, random)
	if _, hint := errors.AsType[*models.Hint](err); hint || err == nil && rec.Gated {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	matcher, err := s.trait.Matcher(rec, 1)
	if err != nil {
		return nil, nil, err
	}
	return rec, hold(matcher.Lock(), message), nil
}

// others returns the belief, the strangers' candidates, and what turns a cosine into a score.
func (s *study) others(rec *record.Open, h *held, owner int) (b belief, strangers []vec.Matrix, worth float64, err error) {
	var samples pipeline.Samples
	for _, other := range s.subjects {
		if other.person != owner {
			samples = append(samples, other.samples...)
		}
	}
	aligner, ok := s.trait.Model.(models.Aligner)
	if !ok {
		for _, sample := range samples {
			strangers = append(strangers, sample.Candidates)
		}
		return s.population.believe(h, owner, s.rng), strangers, 1, nil
	}
	aid, _, err := aligner.ParseAid(rec.Helper.Expose())
	if err != nil {
		return belief{}, nil, 0, err
	}
	words := newLexicon(h)
	for some := range slices.Chunk(samples, 3) { // a third, as each takes long to align
		candidates, _ := aid.Candidates(some[0], func(block int, readings vec.Matrix, ratios []float32) {
			h.lock.(protect.Guide).Support(block, readings, ratios)
			words.add(block, readings)
		})
		if candidates.Rows > 0 {
			strangers = append(strangers, candidates)
		}
	}
	b, pieces := words.believe()
	decodings, cosine := assemble(h, pieces)
	s.cost("2 blocks: decodings", decodings)
	s.note("2 blocks: cosine, given each one's sign", cosine)
	return b, strangers, float64(aid.Worth()), nil
}

func (s *study) alone(rec *record.Open, h *held, owner int) error {
	b, strangers, worth, err := s.others(rec, h, owner)
	if err != nil {
		return err
	}
	s.note("message bits", float64(h.code.K()))
	s.timed("confirming a message", func() { key := rec.Key(h.message); key.Public(); key.Wipe() })
	s.timed("1 rebuilding", func() { s.tried("1 rebuilt", h, rebuild(h, b, s.rng)) })
	s.timed("2 probing", func() { s.tried("2 probes", h, b.probes) })
	codewords := informationSets(mistakes(h, b), h.code.K())
	s.note("2 information sets: codewords", codewords)
	s.count("2 information sets: quicker than 10000 decodings", codewords < cheap*codewordsPerDecoding)
	s.timed("3 ranking", func() { s.cost("3 the message's rank", rank(h, b, s.rng)) })

	opened, nearest, reach := tryStrangers(h, strangers)
	tail := s.trait.Model.Card().Tail
	s.count("4 a stranger opens", opened)
	s.note("4 strangers' samples", float64(len(strangers)))
	s.note("4 the nearest's score", nearest*worth)
	s.note("4 the decoder's reach", reach*worth)
	s.cost("4 samples to reach that, by the tail", math.Exp((reach*worth-tail.Score)/tail.Scale)/models.FAR)
	s.timed("4 decoding a sample", func() { h.opens(strangers[0], 1) })
	return nil
}

func (s *study) tried(name string, h *held, estimates vec.Matrix) {
	cosine, opened := h.try(estimates)
	s.note(name+": cosine", cosine)
	s.count(name+": opens", opened)
}

// together makes a second record, as enrolling again and adding do, under a new rotation and under the first's.
func (s *study) together(rec *record.Open, h *held, samples pipeline.Samples) error {
	model, ok := s.trait.Model.(models.Model)
	if !ok {
		return nil // two layouts' blocks do not coincide
	}
	again, err := model.Template(samples)
	if err != nil {
		return nil //nolint:nilerr // this subject has no second enrolment
	}
	// One who also searches the alignments can at best undo the change of pose.
	old, posed, added := h.lock.Template(h.message), make([]float32, len(again)), h.lock.Template(h.message)
	for _, sample := range samples {
		best, _ := sample.Candidates.Nearest(old)
		v, err := model.Template([]*models.Sample{{Candidates: row(sample.Candidates.Row(best))}})
		if err != nil {
			return err
		}
		vec.AddScaled(posed, 1, v)
	}
	vec.Normalize(posed)
	vec.AddScaled(added, 1, posed)
	bits := h.code.K()
	for i, name := range []string{"5 enrolled again", "5 again, in the same pose", "5 added to"} {
		for kept, random := range []io.Reader{s.bytes, softbch.Again(rec.Helper.Expose(), s.bytes)} {
			helper, message, err := softbch.Scheme{}.Bind([][]float32{again, posed, added}[i], bits, random)
			if err != nil {
				return err
			}
			lock, err := softbch.Scheme{}.Parse(helper)
			if err != nil {
				return err
			}
			name, start := name+[]string{", new rotation", ", kept rotation"}[kept], time.Now()
			_, opened := h.try(solveTogether(h, hold(lock, message), s.rng))
			s.count(name+": opens", opened)
			s.note("5 solving: seconds", time.Since(start).Seconds())
		}
	}
	return nil
}
