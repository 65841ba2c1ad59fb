package eye

import (
	"cmp"
	"slices"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

const (
	// The radii that are searched, in working pixels.
	minPupil, maxPupil   = 8, 48
	minLimbus, maxLimbus = 30, 84
	minCloseLimbus       = 38
	// guesses is how many dark discs are looked at closely.
	guesses = 8
)

type guess struct {
	Outline
	score float32
}

func byScore(a, b guess) int { return cmp.Compare(b.score, a.score) }

// locate returns the circles that look most like a pupil within an iris of at least that radius.
func (s *scene) locate(least float32) (pupil, limbus Outline, evidence float32) {
	around := directions(32)
	discs := s.darkDiscs()
	for i, g := range discs {
		discs[i].Outline, discs[i].score = climb(g.Outline, 2, 1, func(o Outline) float32 { return s.pupilScore(o, around) })
	}
	slices.SortFunc(discs, byScore)
	for _, g := range discs[:min(3, len(discs))] {
		if outer := s.findLimbus(g.Outline, least); g.score+outer.score/2 > evidence {
			pupil, limbus, evidence = g.Outline, outer.Outline, g.score+outer.score/2
		}
	}
	return pupil, limbus, evidence
}

// darkDiscs lets each edge of a half-sized picture vote for the centres on its dark side.
func (s *scene) darkDiscs() []guess {
	rows, cols := s.tone.Rows/2, s.tone.Cols/2
	small, votes := s.plane(rows, cols), s.plane(rows, cols)
	for y := range rows {
		upper, lower := s.tone.Row(2*y), s.tone.Row(2*y+1)
		for x := range cols {
			small.Data[y*cols+x] = (upper[2*x] + upper[2*x+1] + lower[2*x] + lower[2*x+1]) / 4
		}
	}
	s.filter.Blur(votes, small, picture.Gaussian(1.5))
	s.black = slices.Min(votes.Data)
	type edge struct{ x, y, dx, dy, weight, tone float32 }
	edges := make([]edge, 0, rows*cols)
	defer clear(edges[:cap(edges)])
	for y := 1; y < rows-1; y++ {
		for x := 1; x < cols-1; x++ {
			p := small.Data[(y-1)*cols+x-1:]
			dx := p[2] + 2*p[cols+2] + p[2*cols+2] - p[0] - 2*p[cols] - p[2*cols]
			dy := p[2*cols] + 2*p[2*cols+1] + p[2*cols+2] - p[0] - 2*p[1] - p[2]
			if slope := hypot(dx, dy); slope > 0.25 {
				edges = append(edges, edge{float32(x) + 0.5, float32(y) + 0.5, dx / slope, dy / slope, saturate(slope, 0.6), p[cols+1]})
			}
		}
	}
	var found []guess
	blur, around := picture.Gaussian(1.1), directions(24)
	for r := float32(minPupil) / 2; r < maxPupil/2; r = max(r+1, r*1.12) {
		clear(votes.Data)
		for _, e := range edges {
			x, y := int(e.x-r*e.dx), int(e.y-r*e.dy)
			if x > 0 && y > 0 && x < cols && y < rows && small.Data[y*cols+x] < e.tone {
				votes.Data[y*cols+x] += e.weight
			}
		}
		s.filter.Blur(votes, votes, blur)
		for range 3 {
			x, y := takePeak(votes, int(r))
			o := Outline{X: 2*float32(x) + 0.5, Y: 2*float32(y) + 0.5, Radius: 2 * r}
			found = append(found, guess{o, s.pupilScore(o, around)})
		}
	}
	slices.SortFunc(found, byScore)
	var apart []guess
	for _, g := range found {
		near := func(h guess) bool { return hypot(g.X-h.X, g.Y-h.Y)+abs(g.Radius-h.Radius) < 6 }
		if len(apart) < guesses && !slices.ContainsFunc(apart, near) {
			apart = append(apart, g)
		}
	}
	return apart
}

// takePeak returns where the greatest value was, and clears those within reach of it.
func takePeak(m vec.Matrix, reach int) (x, y int) {
	var peak float32
	at := 0
	for i, v := range m.Data {
		if v > peak {
			at, peak = i, v
		}
	}
	x, y = at%m.Cols, at/m.Cols
	for row := max(y-reach, 0); row < min(y+reach+1, m.Rows); row++ {
		clear(m.Row(row)[max(x-reach, 0):min(x+reach+1, m.Cols)])
	}
	return x, y
}

// pupilScore nears 1 for an even disc that is darker than its surroundings all the way round.
func (s *scene) pupilScore(o Outline, around []direction) float32 {
	if o.Radius < minPupil || o.Radius > maxPupil {
		return -1
	}
	var sum, rim float32
	core := read(s.tone, o.X, o.Y)
	for _, d := range around {
		along := func(r float32) float32 { return read(s.tone, o.X+r*d.cos, o.Y+r*d.sin) }
		deep, inner, outer := along(0.4*o.Radius), along(o.Radius-2.5), along(o.Radius+2)
		sum += saturate(outer-inner-0.5*abs(inner-deep)-0.25*abs(deep-core), 0.25)
		rim += inner
	}
	// Little in a frame is darker than a pupil, unless this disc is the iris around one.
	pale := clamp(rim/float32(len(around))-s.black-0.3, 0, 0.3)
	return sum/float32(len(around)) - 0.5*pale
}

// findLimbus looks to each side of a pupil, where lids seldom reach.
func (s *scene) findLimbus(pupil Outline, least float32) guess {
	sides := slices.DeleteFunc(directions(64), func(d direction) bool { return d.sin < -0.4 || d.sin > 0.78 })
	low, high := max(least, 1.25*pupil.Radius+4), min(maxLimbus, 6*pupil.Radius)
	score := func(o Outline) float32 {
		if o.Radius < low || o.Radius > high {
			return -1
		}
		var sums [2]float32
		for _, d := range sides {
			x, y := o.at(d)
			inner, outer := read(s.tone, x-3*d.cos, y-3*d.sin), read(s.tone, x+3*d.cos, y+3*d.sin)
			within := 0.62*pupil.Radius + 0.38*o.Radius
			stroma := read(s.tone, pupil.X+within*d.cos, pupil.Y+within*d.sin)
			// An edge whose inner side is much paler than the iris lies beyond the limbus.
			sums[int(d.cos+1)&1] += saturate(outer-inner-0.5*clamp(inner-stroma-0.3, 0, 1), 0.18)
		}
		// A pupil is seldom a tenth of the iris's radius from its centre.
		dx, dy := (o.X-pupil.X)/o.Radius, (o.Y-pupil.Y)/o.Radius
		// The pupil's own halo, and the ruff around it, make rings too.
		narrow := clamp(pupil.Radius/o.Radius-0.5, 0, 1) + clamp(0.6-o.Radius/75, 0, 1)
		return (sums[0]+sums[1]-0.3*abs(sums[0]-sums[1]))/float32(len(sides)) - 3*dx*dx - 6*dy*dy - narrow
	}
	best := guess{score: -1}
	for r := low; r <= high; r += 2 {
		for _, shift := range []float32{-0.12, -0.06, 0, 0.06, 0.12} {
			o := Outline{X: pupil.X + shift*r, Y: pupil.Y, Radius: r}
			if v := score(o); v > best.score {
				best = guess{o, v}
			}
		}
	}
	best.Outline, best.score = climb(best.Outline, 2, 1, score)
	return best
}
