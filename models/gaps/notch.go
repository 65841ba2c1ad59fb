package gaps

import (
	"math"
	"math/cmplx"
)

// Lengths here are in radii of the palm's disc.
const (
	rays = 720
	// A gap's tip is nearer to the centre than any ground within this many rays.
	alone = 16
	// Around a tip, at the ring's distance, at most this share is ground.
	ring, maxOpening = 0.3, 0.42
	// maxSlant is how far, in radians, a gap may point from straight away from the centre.
	maxSlant = 0.9
	// The outer gaps lie about this far apart.
	minApart, usualApart, maxApart = 0.75, 1.2, 1.7
	// maxSkew is how far, in radians, they may together lean from the fingers' direction.
	maxSkew = 0.55
)

// A notch is a wedge of ground that reaches into the hand.
type notch struct {
	tip, opens complex128 // opens is a unit vector
	// solid is the share of the wedge's axis that is ground. A crease or a shadow has little.
	solid float64
}

// outerGaps returns the points at which one line touches the gaps on each side of
// the two middle fingers, as they lie when the fingers point up.
func (s *silhouette) outerGaps() (left, right complex128, err error) {
	switch {
	case s.hand < minHand:
		return 0, 0, ErrTooDark
	case s.ground > maxGround*s.hand:
		return 0, 0, ErrNoHand
	}
	if s.findDisc(); s.radius < minRadius || s.brightArea() > maxBright*math.Pi*s.radius*s.radius {
		return 0, 0, ErrNoHand
	}
	// The low edge keeps fingers in shadow; the high one copes with a ground that is not black.
	for _, share := range []float32{0.22, palmShare} {
		s.edge = s.level(share)
		if a, b, ok := s.pair(s.notches()); ok {
			for range 3 {
				inward := unit(b-a) * 1i
				a, b = s.touch(a, inward), s.touch(b, inward)
			}
			return a, b, nil
		}
	}
	return 0, 0, ErrNoHand
}

func unit(z complex128) complex128 { return cmplx.Rect(1, cmplx.Phase(z)) }

func (s *silhouette) notches() (found []notch) {
	direction := func(ray int) complex128 { return cmplx.Rect(1, 2*math.Pi*float64(ray)/rays) }
	var reach [rays]float64
	for ray := range reach {
		reach[ray] = s.reach(direction(ray))
	}
	for ray, r := range reach {
		nearest := !math.IsInf(r, 1)
		for d := 1; d <= alone && nearest; d++ {
			nearest = r < reach[(ray+d)%rays] && r <= reach[(ray+rays-d)%rays]
		}
		if !nearest {
			continue
		}
		if n, ok := s.wedge(s.centre + direction(ray)*complex(r, 0)); ok {
			found = append(found, n)
		}
	}
	return found
}

// wedge follows the ground from a tip, if it is narrow and points away from the
// palm. Of several runs of ground around the tip, it takes the most solid.
func (s *silhouette) wedge(tip complex128) (best notch, ok bool) {
	const points = 180
	away := unit(tip - s.centre)
	direction := func(i float64) complex128 { return -away * cmplx.Rect(1, 2*math.Pi*i/points) }
	var run, total float64
	for i := range points {
		if ground, _ := s.at(tip + direction(float64(i))*complex(ring*s.radius, 0)); ground {
			run, total = run+1, total+1
		} else if run > 0 {
			opens := direction(float64(i) - (run+1)/2)
			if solid := s.solid(tip, opens); solid > best.solid && math.Abs(cmplx.Phase(opens/away)) < maxSlant {
				best = notch{tip, opens, solid}
			}
			run = 0
		}
	}
	return best, best.solid > 0 && total <= maxOpening*points
}

func (s *silhouette) solid(tip, opens complex128) (share float64) {
	const points = 16
	for i := range points {
		if ground, _ := s.at(tip + opens*complex(ring*s.radius*float64(i+1)/points, 0)); ground {
			share += 1.0 / points
		}
	}
	return share
}

// pair picks the two notches that look most like the outer gaps. The thumb's gap
// and its neighbour both lean one way, and have no gap halfway between them. That
// middle gap is not required, because many sensors put a peg in it.
func (s *silhouette) pair(notches []notch) (left, right complex128, ok bool) {
	best := math.Inf(1)
	for _, a := range notches {
		for _, b := range notches {
			across, middle := b.tip-a.tip, (a.tip+b.tip)/2
			apart, outward := cmplx.Abs(across)/s.radius, unit(across)*-1i
			skew := math.Abs(cmplx.Phase((a.opens + b.opens) / outward))
			height := real((middle-s.centre)/outward) / s.radius
			if apart < minApart || apart > maxApart || skew > maxSkew || height < 0.6 || real(a.opens/b.opens) < -0.6 {
				continue
			}
			cost := skew + 1.2*math.Abs(math.Log(apart/usualApart)) - a.solid - b.solid
			for _, c := range notches {
				if off := (c.tip - middle) / across; math.Abs(real(off)) < 0.15 && imag(off) < 0.06 && imag(off) > -0.22 {
					cost -= 0.3
					break
				}
			}
			if cost < best {
				best, left, right, ok = cost, a.tip, b.tip, true
			}
		}
	}
	return left, right, ok
}

// touch returns where a line that comes from the palm first meets the gap near a
// tip. A gap's end is blunt, so this is a mean that favours its deepest ground.
func (s *silhouette) touch(tip, inward complex128) complex128 {
	reach, depth := int(0.22*s.radius), 0.03*s.radius
	var sum complex128
	var weights float64
	for y := -reach; y <= reach; y++ {
		for x := -reach; x <= reach; x++ {
			p := complex(math.Floor(real(tip))+float64(x)+0.5, math.Floor(imag(tip))+float64(y)+0.5)
			if ground, _ := s.at(p); ground && x*x+y*y <= reach*reach {
				weight := math.Exp(real((p-tip)*cmplx.Conj(inward)) / depth)
				sum, weights = sum+p*complex(weight, 0), weights+weight
			}
		}
	}
	if weights == 0 {
		return tip
	}
	return sum / complex(weights, 0)
}
