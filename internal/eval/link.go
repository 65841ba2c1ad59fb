package eval

import (
	"context"
	"fmt"
	"math/rand/v2"

	"keyprint/protect"
)

const (
	// strangers is how many non-mated pairs go with each mated one.
	strangers = 3
	// stolenPairs bounds the mated pairs that are linked with their keys, at a millisecond or so each.
	stolenPairs = 500
	// searchPairs is how many mated pairs bring chance's D-sys well under 0.01.
	// Only the locks of a protect.Search that is no Guide are cheap enough to draw again until there are as many.
	searchPairs = 30_000
)

func (r *run) linkStolen(ctx context.Context, all locks) (*Linkability, error) {
	pairs := spread(all.pairs(0), stolenPairs)
	mated, nonMated := make([]float32, len(pairs)), make([]float32, strangers*len(pairs))
	err := r.each(ctx, StageLink, len(pairs), func(i int) error {
		pairs[i].link(true, mated[i:], nonMated[strangers*i:])
		return nil
	})
	return newLinkability(mated, nonMated), err
}

func (r *run) linkUnknown(ctx context.Context, studies []*study, first locks) (*Linkability, error) {
	var mated, nonMated []float32
	add := func(pairs []pairing) {
		for _, p := range pairs {
			var scores [1 + strangers]float32
			p.link(false, scores[:], scores[1:])
			mated, nonMated = append(mated, scores[0]), append(nonMated, scores[1:]...)
		}
	}
	add(first.pairs(0))
	_, cheap := first[0][0].(protect.Search)
	if _, blocks := first[0][0].(protect.Guide); blocks {
		cheap = false
	}
	// A few subjects say little, however often their keys are drawn.
	for round := 1; cheap && len(mated) < searchPairs && round < len(studies); round++ {
		more, err := r.drawLocks(ctx, "", studies, round)
		if err == nil {
			add(more.pairs(round))
		}
		if more.wipe(); err != nil {
			return nil, err
		}
	}
	return newLinkability(mated, nonMated), nil
}

// locks holds each subject's records.
type locks [][keyCount]protect.Lock

// drawLocks gives every record a key of its own, as real enrolments have.
func (r *run) drawLocks(ctx context.Context, stage string, studies []*study, round int) (locks, error) {
	all := make(locks, len(studies))
	return all, r.each(ctx, stage, len(studies), func(i int) error {
		for key, d := range studies[i].drafts {
			lock, err := r.lockOf(d, seeded(fmt.Sprintf("%d/%d/%d", round, i, key)))
			if err != nil {
				return err
			}
			all[i][key] = lock
		}
		return nil
	})
}

func (all locks) wipe() {
	for i := range all {
		for _, lock := range all[i] {
			if lock != nil {
				lock.Wipe()
			}
		}
	}
}

// A pairing is a record, another of its subject, and those of other subjects that stand in for that one.
type pairing struct {
	one, mate protect.Lock
	others    [strangers]protect.Lock
}

func (all locks) pairs(round int) (pairs []pairing) {
	lottery := rand.New(rand.NewPCG(uint64(round), 1))
	for a := range keyCount {
		for b := range a {
			for i := range all {
				p := pairing{one: all[i][a], mate: all[i][b]}
				for j := range p.others {
					p.others[j] = all[(i+1+lottery.IntN(len(all)-1))%len(all)][b]
				}
				pairs = append(pairs, p)
			}
		}
	}
	return pairs
}

func (p pairing) link(keys bool, mated, nonMated []float32) {
	mated[0] = p.one.Link(p.mate, keys)
	for i, other := range p.others {
		nonMated[i] = p.one.Link(other, keys)
	}
}
