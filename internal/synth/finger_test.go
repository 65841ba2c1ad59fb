package synth

import (
	"bytes"
	"math"
	"sync"
	"testing"

	"keyprint/internal/vec"
)

var someTips = sync.OnceValue(func() (tips []*Fingertip) {
	for identity := range uint64(8) {
		tips = append(tips, NewFingertip(identity))
	}
	return tips
})

// middleOfTip returns scattered points that nearly every touch shows.
func middleOfTip() (points []Point) {
	rng := newSource(1, 1)
	for range 1000 {
		points = append(points, Point{TipWidth/2 + rng.between(-70, 70), TipHeight/2 + rng.between(-90, 90)})
	}
	return points
}

func correlation(a, b []float32) float32 {
	for _, v := range [][]float32{a, b} {
		var mean float32
		for _, x := range v {
			mean += x / float32(len(v))
		}
		for i := range v {
			v[i] -= mean
		}
		vec.Normalize(v)
	}
	return vec.Dot(a, b)
}

func TestFingerDependsOnBothNumbersAndNothingElse(t *testing.T) {
	finger := Finger(1, 2).Pix
	if bytes.Equal(finger, Finger(1, 3).Pix) || bytes.Equal(finger, Finger(2, 2).Pix) || bytes.Equal(finger, Finger(2, 1).Pix) {
		t.Error("other numbers drew the same finger")
	}
	if !bytes.Equal(finger, Finger(1, 2).Pix) || !bytes.Equal(finger, someTips()[1].Press(2).Image.Pix) {
		t.Error("the same numbers drew two fingers")
	}
}

func TestPatternsComeInTheirShares(t *testing.T) {
	const draws = 5000
	var counts [len(patternShares)]float64
	for i := range uint64(draws) {
		f := newFlow(newSource(i, 0))
		counts[f.pattern]++
		want := [...]int{Arch: 0, TentedArch: 1, LeftLoop: 1, RightLoop: 1, Whorl: 2, DoubleLoop: 2}[f.pattern]
		if len(f.cores) != want || len(f.deltas) != want {
			t.Fatalf("pattern %d has %d cores and %d deltas", f.pattern, len(f.cores), len(f.deltas))
		}
	}
	for pattern, share := range patternShares {
		if math.Abs(counts[pattern]-draws*share) > 4*math.Sqrt(draws*share) {
			t.Errorf("pattern %d came %v times in %d, and its share is %v", pattern, counts[pattern], draws, share)
		}
	}
}

// crossings counts the ridge edges on a line of the given length through p.
func crossings(tip *Fingertip, p Point, angle, length float64) (n int) {
	sin, cos := math.Sincos(angle)
	on := func(d float64) bool { return tip.Ridge(Point{p.X + d*cos, p.Y + d*sin}) > 0 }
	for d := -length / 2; d < length/2; d++ {
		if on(d) != on(d+1) {
			n++
		}
	}
	return n
}

func TestRidgesFollowTheFlowAtAHumanPeriod(t *testing.T) {
	for identity, tip := range someTips() {
		var across, along int
		points := middleOfTip()
		for _, p := range points {
			across += crossings(tip, p, tip.Orientation(p)+math.Pi/2, 10)
			along += crossings(tip, p, tip.Orientation(p), 10)
		}
		if period := float64(2*10*len(points)) / float64(across); period < 8 || period > 11 {
			t.Errorf("finger %d: the period is %.1f pixels", identity, period)
		}
		if along > across/5 {
			t.Errorf("finger %d: %d edges along the flow, and %d across it", identity, along, across)
		}
	}
}

func TestMinutiaePointToTheExtraRidge(t *testing.T) {
	for identity, tip := range someTips()[:4] {
		minutiae, gained := tip.Minutiae(), 0
		for _, m := range minutiae {
			sin, cos := math.Sincos(m.Direction)
			gained += crossings(tip, Point{m.X + 7*cos, m.Y + 7*sin}, m.Direction+math.Pi/2, 26)
			gained -= crossings(tip, Point{m.X - 7*cos, m.Y - 7*sin}, m.Direction+math.Pi/2, 26)
		}
		// A touch shows about half of them.
		if len(minutiae) < 70 || len(minutiae) > 140 {
			t.Errorf("finger %d has %d minutiae", identity, len(minutiae))
		}
		// A ridge has two edges, but its neighbours make way for it.
		if mean := float64(gained) / float64(len(minutiae)); mean < 0.7 {
			t.Errorf("finger %d: a minutia adds %.2f edges", identity, mean)
		}
	}
}

func TestAnImpressionShowsItsOwnDarkRidgesWhereItsPoseSays(t *testing.T) {
	tips := someTips()
	for identity, tip := range tips {
		for _, touch := range []*Impression{tip.Press(1), tip.PressRoughly(1)} {
			var darkness, own, other []float32
			for _, p := range middleOfTip() {
				at := touch.ToImage(p)
				if miss := distance(touch.ToSkin(at), p); miss > 0.05 {
					t.Fatalf("finger %d: ToSkin undoes ToImage only to %.2f pixels", identity, miss)
				}
				if touch.Contact(p) > 0.9 {
					darkness = append(darkness, -float32(touch.Image.GrayAt(int(at.X+0.5), int(at.Y+0.5)).Y))
					own = append(own, float32(tip.Ridge(p)))
					other = append(other, float32(tips[(identity+1)%len(tips)].Ridge(p)))
				}
			}
			if same, different := correlation(darkness, own), correlation(darkness, other); same < 0.55 || different > 0.3 {
				t.Errorf("finger %d: the correlation is %.2f with its skin and %.2f with another", identity, same, different)
			}
		}
	}
}

func BenchmarkNewFingertip(b *testing.B) {
	for b.Loop() {
		NewFingertip(1)
	}
}

func BenchmarkPress(b *testing.B) {
	tip := NewFingertip(1)
	for b.Loop() {
		tip.Press(2)
	}
}
