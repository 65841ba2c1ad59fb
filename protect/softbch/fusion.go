package softbch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/bch"
	"keyprint/protect/internal/rotation"
)

const (
	// combined bounds the ways of picking one candidate of each part.
	combined = 24
	// slighted is the weight of a part in the combinations that suspect it of being weak.
	slighted = 0.4
)

// Fuse hides one message under several templates, each turned by its own
// scheme, so that a weak sample of one is carried by the others. The helper data
// is theirs one after another, and their signs share one codeword.
func Fuse(schemes []Scheme, templates [][]float32, messageBits int, rand io.Reader) (helper, message []byte, err error) {
	helpers, n := make([][]byte, len(templates)), 0
	defer func() {
		for _, h := range helpers {
			clear(h)
		}
	}()
	for i, template := range templates {
		if helpers[i], err = schemes[i].quantise(template, messageBits, rand); err != nil {
			return nil, nil, err
		}
		n += len(template)
	}
	code, err := newFusedCode(n, messageBits)
	if err == nil {
		message, err = hide(code, rand, helpers...)
	}
	if err != nil {
		return nil, nil, err
	}
	return slices.Concat(helpers...), message, nil
}

func newFusedCode(n, messageBits int) (*bch.Code, error) {
	if _, err := newCode(n, messageBits); err != nil {
		return nil, err
	}
	return bch.NewExact(n, messageBits)
}

// A Fused is parsed helper data that Fuse made. Its owner calls Wipe.
type Fused struct {
	whole *lock
	// parts share the whole's code, so they can rank and guide, but not decode.
	parts []protect.Search
	cores []*lock
}

// ParseFused keeps no reference to helper.
func ParseFused(helper []byte, parts int) (*Fused, error) {
	var helpers [][]byte
	n := 0
	for rest := helper; len(rest) > 0; rest = rest[helperSize(dimensions(rest)):] {
		if len(rest) < headerSize || len(rest) < helperSize(dimensions(rest)) {
			return nil, errShort
		}
		helpers, n = append(helpers, rest[:helperSize(dimensions(rest))]), n+dimensions(rest)
	}
	if len(helpers) != parts || parts == 0 {
		return nil, errors.New("the helper data is for another number of traits")
	}
	code, err := newFusedCode(n, messageBits(helper))
	if err != nil {
		return nil, fmt.Errorf("the helper data is damaged: %w", err)
	}
	all := rotation.Empty(n)
	f, joined := &Fused{}, make([]float32, 0, n)
	for _, h := range helpers {
		turn, masked, err := read(h)
		if err != nil {
			f.whole = newLock(code, all, joined)
			f.Wipe()
			return nil, err
		}
		all.Extend(turn)
		joined = append(joined, masked...)
		core := newLock(code, turn, masked)
		f.cores, f.parts = append(f.cores, core), append(f.parts, view(core, h))
	}
	f.whole = newLock(code, all, joined)
	return f, nil
}

// Whole is the lock of all the templates end to end.
func (f *Fused) Whole() protect.Search { return f.whole }

// Guide returns a part that was turned by blocks, or else nil. Only its Support and Dimensions may be used.
func (f *Fused) Guide(part int) protect.Guide {
	g, _ := f.parts[part].(protect.Guide)
	return g
}

// Cosines returns each part's best cosine with its candidates, or zero if it has none.
func (f *Fused) Cosines(candidates []vec.Matrix, message []byte) []float32 {
	all := f.whole.Template(message)
	defer clear(all)
	cosines, rest := make([]float32, len(f.cores)), all
	for i, core := range f.cores {
		if n := len(core.masked); len(rest) >= n {
			if vec.Normalize(rest[:n]); candidates[i].Rows > 0 && candidates[i].Cols == n {
				_, cosines[i] = candidates[i].Nearest(rest[:n])
			}
			rest = rest[n:]
		}
	}
	return cosines
}

// Combine returns candidates for the whole: the likeliest of each part's, side
// by side. A part counts by the cosine that is expected of it, and in some rows
// by less. The caller wipes the result.
func (f *Fused) Combine(candidates []vec.Matrix, expected []float32) vec.Matrix {
	type pick struct {
		rows  []int
		share float64
	}
	picks, present := []pick{{share: 1}}, 0
	for i, core := range f.cores {
		leads := []lead{{row: -1, share: 1}}
		if candidates[i].Cols == len(core.masked) {
			t := newTurner(len(core.masked))
			if ranked := core.rank(candidates[i], &t); len(ranked) > 0 {
				leads, present = ranked[:min(len(ranked), combined)], present+1
			}
			t.wipe()
		}
		var next []pick
		for _, p := range picks {
			for _, l := range leads {
				next = append(next, pick{append(slices.Clone(p.rows), l.row), p.share * l.share})
			}
		}
		slices.SortStableFunc(next, func(a, b pick) int { return cmp.Compare(b.share, a.share) })
		picks = next[:min(len(next), combined)]
	}
	weightings := 1
	if present > 1 {
		weightings += len(f.cores)
	}
	all := vec.NewMatrix(len(picks)*weightings, len(f.whole.masked))
	for r := range all.Rows {
		row := all.Row(r)
		for i, core := range f.cores {
			n := len(core.masked)
			// This is the slope of a Gaussian's log-likelihood ratio.
			weight := expected[i] / (1 - expected[i]*expected[i]) * float32(math.Sqrt(float64(n)))
			if r%weightings == i+1 {
				weight *= slighted
			}
			if picked := picks[r/weightings].rows[i]; picked >= 0 {
				vec.AddScaled(row[:n], weight, candidates[i].Row(picked))
			}
			row = row[n:]
		}
	}
	return all
}

// Wipe erases the lock's memory.
func (f *Fused) Wipe() {
	f.whole.Wipe()
	for _, part := range f.parts {
		part.Wipe()
	}
}
