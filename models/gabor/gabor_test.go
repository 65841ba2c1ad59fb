package gabor

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"keyprint/internal/vec"
	"keyprint/models/internal/region"
)

func TestBankIsTheFiltersFormula(t *testing.T) {
	random, grey := rand.New(rand.NewPCG(1, 1)), vec.NewMatrix(region.Side, region.Side)
	for i := range grey.Data {
		grey.Data[i] = 255 * random.Float32()
	}
	got := magnitudes(grey)
	for filter := range filters {
		f, theta := topFrequency/math.Pow(2, float64(filter/directions)/2), math.Pi*float64(filter%directions)/directions
		var sum complex128
		for i, level := range grey.Data {
			x, y := float64(i%region.Side)-63.5, float64(i/region.Side)-63.5
			sum += cmplx.Rect(float64(level)*math.Exp(-f*f*(x*x+y*y)/2), 2*math.Pi*f*(x*math.Cos(theta)+y*math.Sin(theta)))
		}
		if magnitude := float64(got.Row(filter)[points*points/2]); math.Abs(magnitude/cmplx.Abs(sum)-1) > 1e-3 {
			t.Errorf("filter %d gives %v in the middle, not %v", filter, magnitude, cmplx.Abs(sum))
		}
	}
}

func TestRemapKeepsTheOrderAndGivesTheDistribution(t *testing.T) {
	energy := make([]float32, points*points)
	for i := range energy {
		energy[i] = float32(len(energy) - i)
	}
	for r, cdf := range map[Remap]func(float64) float64{
		Normal:      func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
		Lognormal:   func(x float64) float64 { return math.Erfc(-math.Log(x)/math.Sqrt2) / 2 },
		Exponential: func(x float64) float64 { return 1 - math.Exp(-0.2*x) },
	} {
		values, quantiles := make([]float32, cells), r.quantiles()
		remap(values, energy, region.Pose{}, &quantiles)
		for cell, x := range values {
			if want := (cells - float64(cell) - 0.5) / cells; math.Abs(cdf(float64(x))-want) > 1e-5 {
				t.Fatalf("%v: cell %d is at the quantile %v, not %v", r, cell, cdf(float64(x)), want)
			}
		}
	}
}
