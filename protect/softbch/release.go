package softbch

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"keyprint/internal/vec"
	"keyprint/protect/bch"
)

// rounds is the schedule of a search. docs/scheme.md has the measurements.
var rounds = [...]struct {
	patterns int // over all candidates, counting earlier rounds
	confirms int // the best guesses of the round go to confirm
}{
	{20_000, 1},
	{400_000, 3},
	{6_000_000, 12},
	{80_000_000, 48},
}

const (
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
	soft    []float32
}

func (l *lock) newWorker() *worker {
	return &worker{newTurner(l.code.N()), l.code.NewSoftDecoder(), make([]float32, l.code.N())}
}

func (w *worker) wipe() {
	w.turner.wipe()
	w.decoder.Wipe()
	clear(w.soft)
}

// Release skips rows that are zero or not finite, and returns nil for a matrix
// of the wrong shape. It calls confirm at most 64 times, on the caller's
// goroutine, with a slice that confirm must not keep. The same arguments always
// give the same result.
func (l *lock) Release(candidates vec.Matrix, threshold float32, confirm func(message []byte) bool) []byte {
	n := l.code.N()
	if l.wiped || candidates.Cols != n || candidates.Rows < 1 || len(candidates.Data)/n < candidates.Rows ||
		math.IsNaN(float64(threshold)) {
		return nil
	}
	crew := [workers]*worker{l.newWorker()}
	defer func() {
		for _, w := range crew {
			if w != nil {
				w.wipe()
			}
		}
	}()
	leads := l.rank(candidates, &crew[0].turner)
	defer clear(leads)
	for _, round := range rounds {
		list := l.search(&crew, candidates, l.plan(leads, round.patterns), round.confirms, threshold)
		if message := firstConfirmed(list, confirm); message != nil {
			return message
		}
	}
	return nil
}

// firstConfirmed wipes list.
func firstConfirmed(list *bch.Shortlist, confirm func(message []byte) bool) []byte {
	defer list.Wipe()
	for _, guess := range list.Guesses() {
		if confirm(guess.Message) {
			return bytes.Clone(guess.Message)
		}
	}
	return nil
}

// plan takes each lead up to its share of patterns, and deals the work evenly.
func (l *lock) plan(leads []lead, patterns int) (plans [workers][]job) {
	// The likelier half of all 2^k patterns holds every codeword worth finding,
	// but a small code is searched in full.
	most := max(1<<min(l.code.K()-1, 30), 2*minPatterns)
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

// search carries out the plans and returns their best guesses.
func (l *lock) search(crew *[workers]*worker, candidates vec.Matrix, plans [workers][]job, size int, threshold float32) *bch.Shortlist {
	var group sync.WaitGroup
	var others []*bch.Shortlist
	for i := 1; i < workers && len(plans[i]) > 0; i++ {
		list := l.code.NewShortlist(size, threshold)
		others = append(others, list)
		group.Go(func() {
			if crew[i] == nil {
				crew[i] = l.newWorker()
			}
			crew[i].run(l, candidates, plans[i], list)
		})
	}
	best := l.code.NewShortlist(size, threshold)
	crew[0].run(l, candidates, plans[0], best)
	group.Wait()
	for _, list := range others {
		for _, guess := range list.Guesses() {
			best.Add(guess)
		}
		list.Wipe()
	}
	return best
}

// run turns its candidates again, which costs less than keeping them all.
func (w *worker) run(l *lock, candidates vec.Matrix, jobs []job, list *bch.Shortlist) {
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
			w.decoder.Search(w.soft, j.from, j.to, list)
		}
	}
}
