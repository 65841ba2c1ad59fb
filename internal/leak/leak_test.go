package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/protect/softbch"
)

const dimensions = 128

type world struct {
	*testing.T
	bytes *rand.ChaCha8
	rng   *rand.Rand
}

func newWorld(t *testing.T) world {
	source := rand.NewChaCha8([32]byte{1})
	return world{t, source, rand.New(source)}
}

func (w world) bind(scheme softbch.Scheme, v []float32, bits int, earlier []byte) (*held, []byte) {
	helper, message, err := scheme.Bind(v, bits, softbch.Again(earlier, w.bytes))
	testenv.Must(w, err)
	lock, err := scheme.Parse(helper)
	testenv.Must(w, err)
	return hold(lock, message), helper
}

// crowd returns people whose first three dimensions are that many times wider than the rest.
func (w world) crowd(width float32) map[int]vec.Matrix {
	people := map[int]vec.Matrix{}
	for person := range 200 {
		v := noise(1, dimensions, w.rng)
		vec.AddScaled(v.Data[:3], width-1, v.Data[:3])
		standardise(v.Data)
		people[person] = v
	}
	return people
}

func TestEachAnalysisOpensUnwhitenedVectorsOnly(t *testing.T) {
	for width, want := range map[float32]bool{1: false, 15: true} {
		w := newWorld(t)
		people := w.crowd(width)
		h, _ := w.bind(softbch.Scheme{}, people[0].Data, 36, nil)
		b := newPopulation(people).believe(h, 0, w.rng)
		var strangers []vec.Matrix
		for person := 1; person < len(people); person++ {
			strangers = append(strangers, row(slices.Clone(people[person].Data)))
			vec.Normalize(strangers[person-1].Data)
		}
		_, rebuilt := h.try(rebuild(h, b, w.rng))
		_, probed := h.try(b.probes)
		stranger, _, reach := tryStrangers(h, strangers)
		testenv.Equal(t, "rebuilding opens", rebuilt, want)
		testenv.Equal(t, "a probe opens", probed, want)
		testenv.Equal(t, "information sets are cheap", informationSets(mistakes(h, b), h.code.K()) < cheap, want)
		testenv.Equal(t, "the message ranks early", rank(h, b, w.rng) < cheap, want)
		testenv.Equal(t, "a stranger opens", stranger, want)
		// 2^36 codewords of 128 bits reach a cosine of 0.57 by chance.
		testenv.Equal(t, "the decoder's reach is near chance", math.Abs(reach-0.55) < 0.12, true)
	}
}

func TestSampledRanksAreNearExactOnes(t *testing.T) {
	w := newWorld(t)
	people := w.crowd(3)
	all := newPopulation(people)
	for owner := range 5 {
		h, _ := w.bind(softbch.Scheme{}, people[owner].Data, 15, nil)
		b := all.believe(h, owner, w.rng)
		if exact, sampled := exactRank(h, b), sampledRank(h, b, w.rng); sampled > 4*exact || exact > 4*sampled {
			t.Errorf("the rank is %g, and sampling gives %g", exact, sampled)
		}
	}
}

func TestBlocksOfFewShapesAreSolved(t *testing.T) {
	for _, known := range []bool{false, true} {
		w := newWorld(t)
		shapes, v := noise(600, blockSize, w.rng), noise(1, 8*blockSize, w.rng).Data
		if known {
			vec.AddScaled(v, 4, shapes.Data)
		}
		h, _ := w.bind(softbch.Scheme{Blocks: true}, v, 60, nil)
		words := newLexicon(h)
		for block := range 8 {
			words.add(block, shapes)
		}
		b, pieces := words.believe()
		decodings, _ := assemble(h, pieces)
		testenv.Equal(t, "assembling is cheap", decodings < cheap, known)
		testenv.Equal(t, "information sets are cheap", informationSets(mistakes(h, b), h.code.K()) < cheap, known)
	}
}

func TestTwoRecordsSolveEachOtherOnlyUnderTwoRotations(t *testing.T) {
	w := newWorld(t)
	one, other := noise(1, 256, w.rng).Data, noise(1, 256, w.rng).Data
	first, helper := w.bind(softbch.Scheme{}, one, 37, nil)
	opens := func(v []float32, earlier []byte) bool {
		second, _ := w.bind(softbch.Scheme{}, v, 37, earlier)
		_, opened := first.try(solveTogether(first, second, w.rng))
		return opened
	}
	testenv.Equal(t, "with a stranger's", opens(other, nil), false)
	vec.AddScaled(other, 4, one)
	testenv.Equal(t, "under a new rotation", opens(other, nil), true)
	testenv.Equal(t, "under the same", opens(other, helper), false)
}
