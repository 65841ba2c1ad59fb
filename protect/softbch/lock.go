package softbch

import (
	"math"

	"keyprint/internal/vec"
	"keyprint/protect/bch"
	"keyprint/protect/internal/rotation"
)

// A lock implements protect.Search.
type lock struct {
	code *bch.Code
	turn rotation.Rotation
	// masked is the turned template, quantised, at unit length, and negated
	// wherever the codeword has a 1.
	masked []float32
	// contrast is masked squared, then centred and scaled so that its product
	// with an unrelated unit vector's squares is standard normal.
	contrast []float32
	wiped    bool
}

func newLock(code *bch.Code, turn rotation.Rotation, masked []float32) *lock {
	n := float64(len(masked))
	var energy, spread float64
	for _, x := range masked {
		energy += float64(x) * float64(x)
	}
	contrast := make([]float32, len(masked))
	for i, x := range masked {
		c := float64(x)*float64(x) - energy/n
		contrast[i] = float32(c)
		spread += c * c
	}
	// The 1 matters only where all magnitudes are equal and so tell nothing.
	toUnit, toNormal := float32(1/math.Sqrt(energy)), float32(n/math.Sqrt(2*spread+1))
	for i := range masked {
		masked[i] *= toUnit
		contrast[i] *= toNormal
	}
	return &lock{code: code, turn: turn, masked: masked, contrast: contrast}
}

// Template returns nil if the message has the wrong length or the lock is wiped.
func (l *lock) Template(message []byte) []float32 {
	if l.wiped || len(message) != (l.code.K()+7)/8 {
		return nil
	}
	n := l.code.N()
	codeword := l.code.Encode(message)
	defer clear(codeword)
	scratch := make(batch, 2*n)
	defer clear(scratch)
	plain, turned := scratch[:n], scratch[n:]
	for i, x := range l.masked {
		turned[i][0] = x * sign(codeword[i/8]>>(i%8)&1)
	}
	l.turn.Undo(plain, turned)
	template := make([]float32, n)
	for i := range template {
		template[i] = plain[i][0]
	}
	return template
}

func (l *lock) Score(candidates vec.Matrix, message []byte) float32 {
	template := l.Template(message)
	defer clear(template)
	if candidates.Rows == 0 || candidates.Cols != len(template) {
		return 0
	}
	_, cosine := candidates.Nearest(template)
	return cosine
}

func (l *lock) Wipe() {
	l.turn.Wipe()
	clear(l.masked)
	clear(l.contrast)
	l.wiped = true
}
