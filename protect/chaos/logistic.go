package chaos

import (
	"errors"
	"fmt"
	"io"
	"math"
)

const (
	// burnIn steps spread the least change of a key over the whole interval.
	burnIn = 128
	// minLyapunov is in nats a step. The map reaches ln 2 at a rate of 4, and is
	// below zero in the windows of rates where it is periodic.
	minLyapunov = 0.4
	// maxDraws bounds the search for a chaotic key: all but a few in a hundred are.
	maxDraws = 32
)

// An orbit is the logistic map, x ← rate·x·(1 - x).
type orbit struct{ x, rate float64 }

// next gives the same bits on every processor. Its conversion forbids fusing
// the product with a later subtraction, as Go otherwise does on arm64.
func (o *orbit) next() float64 {
	o.x = float64(o.rate * o.x * (1 - o.x))
	return o.x
}

func settled(x, rate float64) *orbit {
	o := &orbit{x, rate}
	for range burnIn {
		o.next()
	}
	return o
}

// Chaotic reports whether orbits at that rate part quickly. At others the map forgets its key.
func Chaotic(rate float64) bool {
	const steps = 2000
	o, sum := settled(0.3, rate), 0.0
	for range steps {
		sum += math.Log(math.Abs(rate * (1 - 2*o.next())))
	}
	return rate <= 4 && sum/steps > minLyapunov
}

// A key is the main orbit's start and rate, 40 bits of each. With finer steps,
// or a start near 1/2, rounding would merge the orbits of neighbouring keys.
type key [10]byte

// orbit starts from 1/8 to 3/8, at a rate from 4 - 1/64 to 4. The sums are exact.
func (k *key) orbit() *orbit {
	var start, rate uint64
	for i := range 5 {
		start, rate = start<<8|uint64(k[i]), rate<<8|uint64(k[5+i])
	}
	return settled(0.125+float64(start)/(1<<42), 4-1.0/64+float64(rate)/(1<<46))
}

func (k *key) draw(rand io.Reader) error {
	for range maxDraws {
		if _, err := io.ReadFull(rand, k[:]); err != nil {
			return fmt.Errorf("cannot draw random bytes: %w", err)
		}
		if Chaotic(k.orbit().rate) {
			return nil
		}
	}
	return errors.New("the random bytes gave no chaotic key: their source is broken")
}
