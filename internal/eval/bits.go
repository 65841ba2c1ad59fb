package eval

import (
	"context"
	"slices"

	"keyprint/internal/pipeline"
)

// bitsProbes bounds a subject's probes at each length: a miss costs a full search.
const bitsProbes = 3

// lengths are the messages to try, in bits. The deep hashing paper reports 56, 80 and 104.
var lengths = []int{16, 32, 56, 80, 104, 128, 192, 256}

// A BitsPoint says how often a usable genuine probe releases a message of at
// least so many bits, at the shipped threshold.
type BitsPoint struct {
	Bits     int  `json:"bits"`
	Genuine  int  `json:"genuine"`
	Accepted int  `json:"accepted"`
	Rate     Rate `json:"rate"`
}

// tryLengths returns a point for each length, with no trials where the scheme refuses it.
func (r *run) tryLengths(ctx context.Context, subject int, enrol, probes pipeline.Samples) []BitsPoint {
	points := make([]BitsPoint, len(lengths))
	for i, bits := range lengths {
		if ctx.Err() != nil {
			break
		}
		trait := *r.Trait
		trait.MessageBits = bits
		// These samples have been enrolled, so only the length can be at fault.
		e, err := bind(&trait, subject, enrol, r.subjects[subject].name)
		if err != nil {
			continue
		}
		for _, probe := range probes {
			points[i].Genuine++
			if key := e.matcher.Match(probe); key != nil {
				points[i].Accepted++
				key.Wipe()
			}
		}
		e.wipe()
	}
	return points
}

func sumBits(studies []*study) []BitsPoint {
	sums := make([]BitsPoint, len(lengths))
	for _, s := range studies {
		for i, p := range s.bits {
			sums[i].Genuine += p.Genuine
			sums[i].Accepted += p.Accepted
		}
	}
	for i, p := range sums {
		sums[i].Bits, sums[i].Rate = lengths[i], newRate(p.Accepted, p.Genuine)
	}
	return slices.DeleteFunc(sums, func(p BitsPoint) bool { return p.Genuine == 0 })
}
