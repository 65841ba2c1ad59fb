package eval

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

func (r *Result) charts() []chart {
	charts := []chart{
		r.distributionChart("Score distributions", "A score is what the scheme holds against its threshold, for the best of a probe's alignments.",
			outline{"Impostor", "impostor", &r.impostorScores}),
		r.detChart(), r.cmcChart(),
	}
	if len(r.Bits) > 0 {
		charts = append(charts, r.bitsChart())
	}
	if k := r.Keys; k != nil {
		charts = append(charts,
			r.distributionChart("Stolen, unknown and revoked keys", "An impostor's sample under the enrolment's key, an impostor's record under another key, and the subject's own under another.",
				outline{"Stolen key", "impostor", &r.impostorScores}, outline{"Unknown key", "unknown", &k.unknown}, outline{"Revoked", "revoked", &k.revoked}),
			k.LinkUnknown.chart("Linkability, keys unknown"), k.LinkStolen.chart("Linkability, keys stolen"))
	}
	return charts
}

// linearAxis widens a range to round ticks, which lie at least finest apart.
func linearAxis(label string, low, high, finest, start, end float64) axis {
	rough := max((high-low)/6, finest)
	step := math.Pow10(int(math.Floor(math.Log10(rough))))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < rough {
			step *= factor
		}
	}
	last := math.Ceil(high / step)
	first := min(math.Floor(low/step), last-1)
	a := axis{Label: label, low: first * step, high: last * step, start: start, end: end}
	for i := range int(last-first) + 1 {
		value := (first + float64(i)) * step
		a.Ticks = append(a.Ticks, tick{a.at(value), strconv.FormatFloat(value, 'g', 5, 64)})
	}
	return a
}

func (r *Result) cmcChart() chart {
	id := r.Identification
	c := chart{
		Title:   "CMC curve",
		Caption: fmt.Sprintf("How often a probe's own enrolment is among the highest scoring of all %d.", r.Enrolled),
		X:       linearAxis("Rank", 1, float64(max(len(id.CMC), 2)), 1, left, right),
		Y:       linearAxis("Identified, %", 100*id.Rank1.Value, 100, 0.1, bottom, top),
	}
	var curve []spot
	for i, share := range id.CMC {
		curve = append(curve, spot{float64(i + 1), 100 * share})
	}
	c.draw("Scores", "curve", curve)
	return c
}

func (r *Result) bitsChart() chart {
	c := chart{
		Title:   "Accept rate against bits",
		Caption: "Usable genuine probes that release a message of at least this length, through the real decoder and at the shipped threshold.",
		X:       linearAxis("Message bits", 0, float64(r.Bits[len(r.Bits)-1].Bits), 1, left, right),
		Y:       linearAxis("Accepted, %", 0, 100, 1, bottom, top),
	}
	var curve []spot
	for _, p := range r.Bits {
		curve = append(curve, spot{float64(p.Bits), 100 * p.Rate.Value})
		c.Dots = append(c.Dots, spot{c.X.at(float64(p.Bits)), c.Y.at(100 * p.Rate.Value)})
	}
	c.draw("Protected", "curve", curve)
	return c
}

func (l *Linkability) chart(title string) chart {
	const bars = 40
	all := slices.Concat(l.mated, l.nonMated)
	c := chart{
		Title:   title,
		Caption: "Two records of one subject are mated. " + l.describe() + ".",
		X:       linearAxis("Linkage score", float64(slices.Min(all)), float64(slices.Max(all)), 1e-4, left, right),
	}
	width, tallest := (c.X.high-c.X.low)/bars, 0.0
	shape := func(scores []float32) []spot {
		var shares [bars]float64
		for _, score := range scores {
			shares[min(max(int((float64(score)-c.X.low)/width), 0), bars-1)] += 100 / float64(len(scores))
		}
		spots := []spot{{c.X.low, 0}}
		for i, share := range shares {
			tallest = max(tallest, share)
			spots = append(spots, spot{c.X.low + float64(i)*width, share}, spot{c.X.low + float64(i+1)*width, share})
		}
		return append(spots, spot{c.X.high, 0})
	}
	nonMated, mated := shape(l.nonMated), shape(l.mated)
	c.Y = linearAxis("Pairs, %", 0, tallest, 1, bottom, top)
	c.draw("Non-mated", "impostor", nonMated)
	c.draw("Mated", "genuine", mated)
	return c
}
