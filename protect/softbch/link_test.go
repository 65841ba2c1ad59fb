package softbch

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/protect"
)

func (s simulation) lock(t *testing.T, scheme Scheme, template []float32) protect.Lock {
	helper, _, err := scheme.Bind(template, 16, s)
	testenv.Must(t, err)
	l, err := scheme.Parse(helper)
	testenv.Must(t, err)
	return l
}

// separation is how far mated pairs score above others, in the others' standard deviations.
func separation(t *testing.T, scheme Scheme, keys bool, draw func(simulation) (one, mate []float32)) float64 {
	s := simulate(1)
	var mated, others []float64
	for range 300 {
		one, mate := draw(s)
		stranger, _ := draw(s)
		l := s.lock(t, scheme, one)
		mated = append(mated, float64(l.Link(s.lock(t, scheme, mate), keys)))
		others = append(others, float64(l.Link(s.lock(t, scheme, stranger), keys)))
	}
	mean, deviation := stat.MeanStdDev(others, nil)
	return (stat.Mean(mated, nil) - mean) / deviation
}

func TestOnlyStolenSeedsLinkRecords(t *testing.T) {
	alike := func(s simulation) (one, mate []float32) {
		one = s.unit(128)
		return one, s.near(one, 0.95)
	}
	for scheme, least := range map[Scheme]float64{{}: 0.8, {Blocks: true}: 1.8} {
		unknown, stolen := separation(t, scheme, false, alike), separation(t, scheme, true, alike)
		if math.Abs(unknown) > 0.25 || stolen < least {
			t.Errorf("%+v: mates lie %.2f deviations out with the seeds unknown, and %.2f with them stolen", scheme, unknown, stolen)
		}
	}
}

func TestBlocksAreLinkedByEnergyAndLength(t *testing.T) {
	for name, draw := range map[string]func(simulation) (one, mate []float32){
		"energy": func(s simulation) (one, mate []float32) {
			for range 16 {
				energy := 0.5 + s.Float32()
				for _, v := range []*[]float32{&one, &mate} {
					block := make([]float32, BlockSize)
					vec.AddScaled(block, energy, s.unit(BlockSize))
					*v = append(*v, block...)
				}
			}
			return one, mate
		},
		"length": func(s simulation) (one, mate []float32) {
			n := BlockSize * (2 + s.IntN(24))
			return s.unit(n), s.unit(n)
		},
	} {
		if got := separation(t, Scheme{Blocks: true}, true, draw); got < 0.7 {
			t.Errorf("records with only their %s in common lie %.2f deviations out", name, got)
		}
	}
}

func TestLinkIsSymmetricAndFinite(t *testing.T) {
	s := simulate(2)
	var all []protect.Lock
	for _, n := range []int{32, 32, 96, 96} {
		all = append(all, s.lock(t, Scheme{}, s.unit(n)), s.lock(t, Scheme{Blocks: true}, s.unit(n)))
	}
	all = append(all, s.lock(t, Scheme{}, s.unit(21)), s.lock(t, Scheme{}, s.unit(21)))
	for i, a := range all {
		if self := a.Link(a, false); math.Abs(float64(self)-1) > 1e-4 {
			t.Errorf("lock %d has a cosine of %v with itself", i, self)
		}
		for j, b := range all {
			for _, keys := range []bool{false, true} {
				if x, y := a.Link(b, keys), b.Link(a, keys); !(math.Abs(float64(x-y)) < 1e-3*(1+math.Abs(float64(x)))) {
					t.Errorf("locks %d and %d, keys %v: %v one way and %v the other", i, j, keys, x, y)
				}
			}
		}
	}
}
