package hand

import (
	"image"
	"math"
	"math/cmplx"
	"testing"

	"keyprint/models"
)

// openHand is a palm, fingers up, whose axis is 100 pixels long.
func openHand() *skeleton {
	h := &skeleton{presence: 1}
	digit := func(base int, from, bone point) {
		for i := range toTip + 1 {
			h.joint[base+i] = from + scaled(bone, float64(i))
		}
	}
	digit(thumb, -25-15i, -20-25i)
	for i, base := range fingers {
		digit(base, complex(22*float64(i)-33, -100), -30i)
	}
	return h
}

func TestFaults(t *testing.T) {
	each := func(h *skeleton, move func(point) point) {
		for i, p := range h.joint {
			h.joint[i] = move(p)
		}
	}
	for name, c := range map[string]struct {
		change func(*skeleton)
		want   *models.Hint
	}{
		"doubtful":      {func(h *skeleton) { h.presence = 0.9 }, errNoHand},
		"not a number":  {func(h *skeleton) { h.joint[ring+2] = cmplx.NaN() }, errNotOpen},
		"tiny":          {func(h *skeleton) { each(h, func(p point) point { return p / 4 }) }, errTooSmall},
		"out of view":   {func(h *skeleton) { each(h, func(p point) point { return p + 1000 }) }, errCutOff},
		"finger curled": {func(h *skeleton) { h.joint[ring+toTip] = h.joint[ring+1] }, errNotOpen},
		"finger bent":   {func(h *skeleton) { h.joint[index+1] -= 25 }, errNotOpen},
		"thumb folded":  {func(h *skeleton) { h.joint[thumb+toTip] = 10 - 80i }, errNotOpen},
		"edge-on":       {func(h *skeleton) { each(h, func(p point) point { return complex(real(p)/2, imag(p)) }) }, errNotFlat},
		"rolled":        {func(h *skeleton) { h.depth[little] = 30 }, errNotFlat},
		"back":          {func(h *skeleton) { h.right = 1 }, errBack},
	} {
		for turn := 0.0; turn < 2*math.Pi; turn++ {
			for _, mirror := range []bool{false, true} {
				good, bad := openHand(), openHand()
				c.change(bad)
				for _, h := range []*skeleton{good, bad} {
					each(h, func(p point) point { return p * cmplx.Rect(1, turn) })
					if mirror {
						each(h, cmplx.Conj)
						h.right = 1 - h.right
					}
				}
				frame := image.Rect(-300, -300, 300, 300)
				if got := good.fault(frame); got != nil {
					t.Fatalf("an open hand, turned by %g, mirrored %t: %v", turn, mirror, got)
				}
				if got := bad.fault(frame); got != c.want {
					t.Fatalf("%s, turned by %g, mirrored %t: got %v, want %v", name, turn, mirror, got, c.want)
				}
			}
		}
	}
}
