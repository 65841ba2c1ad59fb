package eval

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The plotting area, inside the page's 560×400 view box.
const left, top, right, bottom = 64, 12, 544, 352

// A chart is geometry for the page to draw.
type chart struct {
	Title, Caption string
	X, Y           axis
	Series         []series
	Dots           []spot
}

// An axis maps the values from low to high onto the pixels from start to end.
type axis struct {
	Label                 string
	Ticks                 []tick
	low, high, start, end float64
}

type tick struct {
	At    float64
	Label string
}

// A series is a polyline, styled by its class.
type series struct{ Name, Class, Points string }

type spot struct{ X, Y float64 }

// at returns a value's pixel. What lies outside the axis, such as the logarithm
// of zero, goes on its edge.
func (a *axis) at(value float64) float64 {
	share := (min(max(value, a.low), a.high) - a.low) / (a.high - a.low)
	return math.Round(10*(a.start+share*(a.end-a.start))) / 10
}

// logAxis holds the logarithms of fractions, down to below one in that many trials.
func logAxis(label string, trials int, start, end float64) axis {
	a := axis{Label: label, low: -math.Ceil(math.Log10(float64(max(trials, 10)) * 2)), start: start, end: end}
	for power := int(a.low); power <= 0; power++ {
		text := fmt.Sprintf("1e%d", power)
		if power >= -2 {
			text = strconv.FormatFloat(math.Pow10(power), 'f', -1, 64)
		}
		a.Ticks = append(a.Ticks, tick{a.at(float64(power)), text})
	}
	return a
}

// draw adds a line through the values, leaving out repeated pixels.
func (c *chart) draw(name, class string, values []spot) {
	var points strings.Builder
	var last spot
	for _, v := range values {
		if p := (spot{c.X.at(v.X), c.Y.at(v.Y)}); p != last {
			fmt.Fprintf(&points, "%g,%g ", p.X, p.Y)
			last = p
		}
	}
	c.Series = append(c.Series, series{name, class, points.String()})
}

// An outline is one distribution to draw.
type outline struct {
	name, class string
	scores      *histogram
}

// distributionChart draws the outlines beside the genuine scores.
func (r *Result) distributionChart(title, caption string, outlines ...outline) chart {
	outlines = append(outlines, outline{"Genuine", "genuine", &r.genuineScores})
	const step = bins / 200 // bars 0.01 wide
	first := bins / 2
	for bin := first - 1; bin >= 0; bin-- {
		if slices.ContainsFunc(outlines, func(o outline) bool { return o.scores.counts[bin] > 0 }) {
			first = bin / (20 * step) * (20 * step) // down to a tick
		}
	}
	c := chart{
		Title:   title,
		Caption: caption,
		X:       axis{Label: "Score", low: binScore(first), high: 1, start: left, end: right},
		Y:       logAxis("Share of trials in each 0.01", max(r.Genuine, r.Impostor), bottom, top),
	}
	for bin := first; bin <= bins; bin += 20 * step {
		c.X.Ticks = append(c.X.Ticks, tick{c.X.at(binScore(bin)), fmt.Sprintf("%.1f", binScore(bin))})
	}
	for _, o := range outlines {
		h := o.scores
		spots := []spot{{binScore(first), c.Y.low}}
		for bin := first; bin < bins; bin += step {
			sum := 0
			for _, n := range h.counts[bin : bin+step] {
				sum += n
			}
			y := math.Log10(float64(sum) / float64(max(h.total, 1)))
			spots = append(spots, spot{binScore(bin), y}, spot{binScore(bin + step), y})
		}
		c.draw(o.name, o.class, append(spots, spot{1, c.Y.low}))
	}
	c.draw("Threshold", "guide", []spot{{float64(r.Threshold), c.Y.low}, {float64(r.Threshold), 0}})
	return c
}

func (r *Result) detChart() chart {
	c := chart{
		Title: "DET curve",
		Caption: "The curve moves a threshold over the scores. The dot is the protected path as it ships, " +
			"with the decoder's losses. A rate of zero lies on the axis.",
		X: logAxis("False accept rate", r.Impostor, left, right),
		Y: logAxis("False reject rate", r.Genuine, bottom, top),
	}
	var curve []spot
	for _, p := range tradeOff(&r.genuineScores, &r.impostorScores, r.Rejected.Unscored) {
		curve = append(curve, spot{math.Log10(p.far), math.Log10(p.frr)})
	}
	c.draw("Scores", "curve", curve)
	low := max(c.X.low, c.Y.low)
	c.draw("Equal rates", "guide", []spot{{low, low}, {0, 0}})
	c.Dots = []spot{{c.X.at(math.Log10(r.FAR.Value)), c.Y.at(math.Log10(r.FRR.Value))}}
	return c
}
