package register

import (
	"math"

	"keyprint/models/finger/internal/ridge"
)

// weigh returns where a block probably lies if it is expected at a shift, give
// or take a spread, and the support for that expectation.
func (s *survey) weigh(odds []float32, expected complex64, spread float32) (complex64, float32) {
	bell := func(centre float32) (weights [2*wide + 1]float32) {
		for i := range s.side {
			if d := (float32(i-s.reach) - centre) / spread; d*d < 9 {
				weights[i] = exp(-d*d/2) / (spread * 2.5066)
			}
		}
		return weights
	}
	xs, ys := bell(real(expected)), bell(imag(expected))
	// A block may be smudged, or out of reach, and then it fits nowhere.
	total, sum := float32(0.1), ridge.Scale(expected, 0.1)
	for y, wy := range ys[:s.side] {
		if wy > 0 {
			for x, odd := range odds[y*s.side:][:s.side] {
				p := odd * xs[x] * wy
				total, sum = total+p, sum+ridge.Scale(ridge.Point(x-s.reach, y-s.reach), p)
			}
		}
	}
	return ridge.Scale(sum, 1/total), float32(math.Log(float64(total)))
}

// exp is good to 0.3%, for x up to 40.
func exp(x float32) float32 {
	x = min(max(x, -40), 40)*math.Log2E + 127
	whole := uint32(x)
	f := x - float32(whole)
	return math.Float32frombits(whole<<23) * (1 + f*(0.6565+0.3435*f))
}

// settle lets the blocks and the smooth warp between them pull on each other,
// once for each spread, which is how far a block may stray in cells.
func (s *survey) settle(w *Warp, shifts []complex64, spreads ...float32) *Warp {
	defer clear(s.support.Data)
	for i, support := range s.support.Data {
		s.support.Data[i] = exp(support)
	}
	var m move
	var total float32
	for _, spread := range spreads {
		total = 0
		for n, weight := range s.weights {
			if weight > 0 {
				var support float32
				shifts[n], support = s.weigh(s.support.Row(n), shifts[n], spread)
				total += support
			}
		}
		m = s.fit(shifts, s.weights)
		for n := range s.blocks {
			b := &s.blocks[n]
			shifts[n] = m.at(b.centre) + s.stretchAt(m, b.x, b.y)
		}
	}
	next := s.moved(w, m)
	next.Support = total
	return next
}
