package eval

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/protect"
)

const (
	// margin is how far below the threshold an impostor is still decoded. A
	// scheme releases nothing below it, so this need only exceed rounding error.
	margin = 0.01
	// sampledImpostors is about how many of the others are decoded, to check
	// that claim. Each costs a full search.
	sampledImpostors = 100
)

// A probe is one image to try.
type probe struct {
	subject int
	name    capture
}

// A trial is one probe's outcome at one enrolment.
type trial struct {
	genuine, near, decoded, accepted bool
	score                            float32
}

func (r *run) probeAll(ctx context.Context) error {
	var probes []probe
	for i, s := range r.subjects {
		for _, c := range s.probe {
			probes = append(probes, probe{i, c})
		}
	}
	r.result.Probes = len(probes)
	chance := sampledImpostors / float64(max(len(probes)*len(r.enrolments), 1))
	buffers := sync.Pool{New: func() any { return new([]float32) }}
	return r.each(ctx, StageProbe, len(probes), func(i int) error {
		p := probes[i]
		sample, hint, err := r.extract(p.name)
		if err != nil {
			return err
		}
		if hint != nil {
			r.record(func(result *Result) {
				result.FailedToAcquire.add(hint, p.name.String())
				r.count(p, nil)
			})
			return nil
		}
		defer sample.Wipe()
		buffer := buffers.Get().(*[]float32)
		defer buffers.Put(buffer)
		trials, err := r.score(sample, buffer)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		lottery := rand.New(rand.NewPCG(uint64(i), 0))
		for j, e := range r.enrolments {
			t := &trials[j]
			t.genuine, t.near = e.subject == p.subject, t.score >= r.threshold-margin
			if t.decoded = lottery.Float64() < chance || t.genuine || t.near; !t.decoded {
				continue
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if r.keyed.Load() && !t.genuine && !t.near && math.Abs(float64(e.matcher.Score(sample, e.message)-t.score)) > 1e-4 {
				return fmt.Errorf("%s: locks that %s made from the same random bytes do not share their codes", p.name, r.Trait.SchemeName)
			}
			key := e.matcher.Match(sample)
			t.accepted = key != nil
			key.Wipe()
		}
		r.record(func(result *Result) {
			result.SpoofCheck.add(sample.Liveness, trials)
			r.count(p, trials)
		})
		return nil
	})
}

// score starts a trial for each enrolment, with its score. Plain cosines are
// one product, and keyed locks share one code.
func (r *run) score(sample *models.Sample, buffer *[]float32) ([]trial, error) {
	candidates, enrolled := sample.Candidates, len(r.enrolments)
	trials := make([]trial, enrolled)
	if r.keyed.Load() && enrolled > 0 {
		code := r.enrolments[0].matcher.Lock().(protect.Keyed).Code(candidates)
		defer clear(code)
		for j, e := range r.enrolments {
			trials[j].score = e.matcher.Lock().(protect.Keyed).Compare(code)
		}
		return trials, nil
	}
	if r.templates.Rows == 0 {
		for j, e := range r.enrolments {
			trials[j].score = e.matcher.Score(sample, e.message)
		}
		return trials, nil
	}
	if candidates.Cols != r.templates.Cols {
		return nil, fmt.Errorf("the model gave %d dimensions, and its templates have %d", candidates.Cols, r.templates.Cols)
	}
	size := candidates.Rows * enrolled
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	cosines := vec.Matrix{Rows: candidates.Rows, Cols: enrolled, Data: *buffer}
	defer clear(cosines.Data) // enough of them give the sample back
	vec.MulT(cosines, candidates, r.templates)
	for j := range trials {
		trials[j].score = -1
	}
	for i := range cosines.Rows {
		for j, cosine := range cosines.Row(i) {
			if cosine > trials[j].score { // unlike max, passes over NaN
				trials[j].score = cosine
			}
		}
	}
	return trials, nil
}

// count adds a probe's trials to the result. It needs r.mu.
func (r *run) count(p probe, trials []trial) {
	result, name, scored := r.result, p.name.String(), false
	for j, t := range trials {
		mistake := Mistake{Probe: name, Enrollment: r.subjects[r.enrolments[j].subject].name, Score: t.score}
		if t.genuine {
			scored = true
			result.Identification.add(t.score, trials)
			result.addGenuine(t, mistake)
		} else {
			result.addImpostor(t, mistake)
		}
	}
	if !scored && len(r.subjects[p.subject].enrol) > 0 {
		result.Genuine++
		result.FalseRejects++
		result.Rejected.Unscored++
	}
}
