package softbch

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/bch"
)

// rounds is the schedule of a search. docs/scheme.md has the measurements.
var rounds = [...]struct {
	patterns int // over all candidates, counting earlier rounds
	ranks    int // by its end, confirm has seen this many of the best guesses
}{
	{20_000, 1},
	{400_000, 4},
	{5_000_000, 12},
	{50_000_000, maxGuesses},
}

const (
	// maxGuesses bounds the calls to confirm, which may derive a key each time.
	maxGuesses = 64
	// minPatterns is the least that repays the cost of preparing a candidate.
	minPatterns = 4000
	// workers does not follow the machine, so that results do not either.
	workers = 2
	// A round with fewer patterns than this ends before another core wakes.
	minParallel = 100_000
)

// A job is a stretch of one candidate's search.
type job struct {
	lead     lead
	from, to int
}

// A worker holds one goroutine's memory.
type worker struct {
	turner
	decoder *bch.SoftDecoder
	best    *bch.Shortlist
	soft    []float32
}

// A release is one search for the message.
type release struct {
	*lock
	candidates vec.Matrix
	threshold  float32
	crew       [workers]*worker // each made when first needed
	refused    [][]byte         // by confirm
}

// Release skips rows that are zero or not finite, and returns nil for a matrix
// of the wrong shape. It calls confirm fewer than 100 times, on the caller's
// goroutine, with a slice that confirm must not keep. The same arguments always
// give the same result.
func (l *lock) Release(candidates vec.Matrix, threshold float32, confirm func(message []byte) bool) []byte {
	return hurried{l, 1}.Release(candidates, threshold, confirm)
}

func (l *lock) Hurried(share float64) protect.Lock { return hurried{l, share} }

type hurried struct {
	*lock
	share float64
}

func (h hurried) Release(candidates vec.Matrix, threshold float32, confirm func(message []byte) bool) []byte {
	l, budget := h.lock, int(h.share*float64(rounds[len(rounds)-1].patterns))
	n := l.code.N()
	if l.wiped || candidates.Cols != n || candidates.Rows < 1 || len(candidates.Data)/n < candidates.Rows ||
		math.IsNaN(float64(threshold)) {
		return nil
	}
	r := &release{lock: l, candidates: candidates, threshold: threshold}
	defer r.wipe()
	first := r.worker(0)
	leads := l.rank(candidates, &first.turner)
	defer clear(leads)
	for _, round := range rounds {
		r.search(l.plan(leads, min(round.patterns, budget)))
		// The best guess is often wrong near the threshold: it is the best of 2^k.
		guesses := first.best.Guesses()
		for _, guess := range guesses[:min(round.ranks, len(guesses))] {
			if slices.ContainsFunc(r.refused, func(m []byte) bool { return bytes.Equal(m, guess.Message) }) {
				continue
			}
			if confirm(guess.Message) {
				return bytes.Clone(guess.Message)
			}
			r.refused = append(r.refused, bytes.Clone(guess.Message))
		}
		if round.patterns >= budget {
			break
		}
	}
	return nil
}

func (r *release) worker(i int) *worker {
	if r.crew[i] == nil {
		n := r.code.N()
		r.crew[i] = &worker{newTurner(n), r.code.NewSoftDecoder(), r.code.NewShortlist(maxGuesses, r.threshold), make([]float32, n)}
	}
	return r.crew[i]
}

func (r *release) wipe() {
	for _, w := range r.crew {
		if w != nil {
			w.wipe()
			w.decoder.Wipe()
			w.best.Wipe()
			clear(w.soft)
		}
	}
	for _, message := range r.refused {
		clear(message)
	}
}

// plan takes each lead up to its share of patterns, and deals the work evenly.
func (l *lock) plan(leads []lead, patterns int) (plans [workers][]job) {
	// The likelier half of all 2^k patterns holds every codeword worth finding,
	// and from k = 28 a 128th does. A small code is searched in full.
	k := l.code.K()
	most := max(1<<min(k-1, max(k-7, 21), 30), 2*minPatterns)
	var jobs []job
	total := 0
	for i := range leads {
		to := min(int(leads[i].share*float64(patterns)), most)
		if i == 0 {
			to = max(to, minPatterns)
		}
		if from := leads[i].tried; to-from >= minPatterns {
			jobs = append(jobs, job{leads[i], from, to})
			total += to - from + minPatterns
			leads[i].tried = to
		}
	}
	if total < minParallel {
		plans[0] = jobs
		return plans
	}
	var load [workers]int
	for _, j := range jobs {
		for j.from < j.to {
			w := slices.Index(load[:], slices.Min(load[:]))
			part := job{j.lead, j.from, min(j.to, j.from+total/workers)}
			plans[w] = append(plans[w], part)
			load[w] += part.to - part.from + minPatterns
			j.from = part.to
		}
	}
	return plans
}

// search carries out the plans, and leaves the best guesses with the first worker.
func (r *release) search(plans [workers][]job) {
	best := r.crew[0].best
	var group sync.WaitGroup
	for i := 1; i < workers && len(plans[i]) > 0; i++ {
		w := r.worker(i)
		merge(w.best, best) // a higher bar saves work
		group.Go(func() { w.run(r.lock, r.candidates, plans[i]) })
	}
	r.crew[0].run(r.lock, r.candidates, plans[0])
	group.Wait()
	for _, w := range r.crew[1:] {
		if w != nil {
			merge(best, w.best)
		}
	}
}

func merge(dst, src *bch.Shortlist) {
	for _, guess := range src.Guesses() {
		dst.Add(guess)
	}
}

// run turns its candidates again, which costs less than keeping them all.
func (w *worker) run(l *lock, candidates vec.Matrix, jobs []job) {
	for group := range slices.Chunk(jobs, lanes) {
		var leads [lanes]lead
		for i, j := range group {
			leads[i] = j.lead
		}
		w.turn(&l.turn, candidates, leads[:len(group)])
		for lane, j := range group {
			// With these values a codeword's score is its template's cosine.
			for i, m := range l.masked {
				w.soft[i] = m * w.turned[i][lane] * j.lead.scale
			}
			w.decoder.Search(w.soft, j.from, j.to, w.best)
		}
	}
}
