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
	ring, maxOpening = 0.3, 0.36
	// The outer gaps lie about this far apart.
	minApart, usualApart, maxApart = 0.75, 1.2, 2.0
	// maxSkew is how far, in radians, they may together lean from the fingers' direction.
	maxSkew = 0.55
)

// A notch is a wedge of ground that reaches into the hand.
type notch struct {
	tip, opens complex128 // opens is a unit vector
}

// outerGaps returns the points at which one line touches the gaps on each side of
// the two middle fingers, as they lie when the fingers point up.
func (s *silhouette) outerGaps() (left, right complex128, err error) {
	switch {
	case s.hand < minHand:
		return 0, 0, ErrTooDark
	case s.hand-s.ground < minContrast:
		return 0, 0, ErrNoHand
	}
	if s.findDisc(); s.radius < minRadius {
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
		tip := s.centre + direction(ray)*complex(r, 0)
		if opens, ok := s.opening(tip); ok {
			found = append(found, notch{tip, opens})
		}
	}
	return found
}

// opening returns the way in which the ground runs from a tip, if it is a narrow wedge.
func (s *silhouette) opening(tip complex128) (opens complex128, ok bool) {
	const points = 180
	count := 0.0
	for i := range points {
		direction := cmplx.Rect(1, 2*math.Pi*float64(i)/points)
		if ground, _ := s.at(tip + direction*complex(ring*s.radius, 0)); ground {
			opens, count = opens+direction, count+1
		}
	}
	return unit(opens), count > 0 && count <= maxOpening*points && cmplx.Abs(opens) > 0.5*count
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
			if apart < minApart || apart > maxApart || skew > maxSkew || height < 0.6 || real(a.opens/b.opens) < -0.2 {
				continue
			}
			cost := skew + 0.5*math.Abs(math.Log(apart/usualApart))
			for _, c := range notches {
				if cmplx.Abs(c.tip-middle) < 0.27*cmplx.Abs(across) {
					cost -= 0.4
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
