package softbch

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"keyprint/internal/vec"
	"keyprint/protect"
)

// A simulation draws whitened vectors, and is the source of Bind's random bytes.
type simulation struct {
	*rand.Rand
	*rand.ChaCha8
}

func simulate(seed uint64) simulation {
	source := rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16), byte(seed >> 24)})
	return simulation{rand.New(source), source}
}

func (s simulation) unit(n int) []float32 {
	v := make([]float32, n)
	for i := range v {
		v[i] = float32(s.NormFloat64())
	}
	vec.Normalize(v)
	return v
}

// near returns a unit vector at exactly that cosine to the unit vector v.
func (s simulation) near(v []float32, cosine float64) []float32 {
	u := s.unit(len(v))
	along := vec.Dot(u, v)
	for i := range u {
		u[i] -= along * v[i]
	}
	vec.Normalize(u)
	for i := range u {
		u[i] = float32(cosine)*v[i] + float32(math.Sqrt(1-cosine*cosine))*u[i]
	}
	return u
}

func (s simulation) strangers(rows, n int) vec.Matrix {
	m := vec.NewMatrix(rows, n)
	for i := range rows {
		copy(m.Row(i), s.unit(n))
	}
	return m
}

// An enrolment is a lock with its answers.
type enrolment struct {
	protect.Search
	helper, message []byte
	original        []float32
}

type failer interface{ Fatal(args ...any) }

func (s simulation) enrol(t failer, n, bits int) enrolment {
	template := s.unit(n)
	helper, message, err := Scheme{}.Bind(template, bits, s)
	if err != nil {
		t.Fatal(err)
	}
	lock, err := Scheme{}.Parse(helper)
	if err != nil {
		t.Fatal(err)
	}
	return enrolment{lock.(protect.Search), helper, message, template}
}

func (e enrolment) confirm(message []byte) bool { return bytes.Equal(message, e.message) }

// probe hides one candidate at that cosine to the stored template among unrelated ones.
func (s simulation) probe(e enrolment, rows int, cosine float64) vec.Matrix {
	m := s.strangers(rows, len(e.original))
	copy(m.Row(s.IntN(rows)), s.near(e.Template(e.message), cosine))
	return m
}

var shapes = []struct {
	name          string
	n, bits, rows int
	threshold     float32
	typical       float64
	cosines       []float64
}{
	{"palm", 512, 40, 200, 0.25, 0.6, []float64{0.28, 0.30, 0.32, 0.34, 0.36, 0.38, 0.40, 0.45}},
	{"aligned", 512, 40, 1, 0.25, 0.6, []float64{0.26, 0.28, 0.30, 0.32, 0.34, 0.36, 0.38, 0.40}},
	{"face", 128, 22, 2, 0.38, 0.65, []float64{0.381, 0.40, 0.42, 0.45, 0.50}},
	{"vein", 1024, 56, 273, 0.251, 0.6, []float64{0.28, 0.30, 0.32, 0.34, 0.36}},
}

// BenchmarkSuccess measures the table in docs/scheme.md. Each iteration is a new enrolment.
func BenchmarkSuccess(b *testing.B) {
	for _, shape := range shapes {
		for _, cosine := range shape.cosines {
			b.Run(fmt.Sprintf("%s/%.3f", shape.name, cosine), func(b *testing.B) {
				s, released := simulate(uint64(cosine*1000)), 0
				for b.Loop() {
					b.StopTimer()
					e := s.enrol(b, shape.n, shape.bits)
					probe := s.probe(e, shape.rows, cosine)
					b.StartTimer()
					if e.Release(probe, shape.threshold, e.confirm) != nil {
						released++
					}
				}
				b.ReportMetric(100*float64(released)/float64(b.N), "%released")
			})
		}
	}
}

func BenchmarkRelease(b *testing.B) {
	for _, shape := range shapes {
		s := simulate(1)
		e := s.enrol(b, shape.n, shape.bits)
		for _, c := range []struct {
			name   string
			cosine float64
		}{{"match", shape.typical}, {"no-match", 0}} {
			var probes [16]vec.Matrix
			for i := range probes {
				probes[i] = s.probe(e, shape.rows, c.cosine)
			}
			b.Run(shape.name+"/"+c.name, func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					e.Release(probes[i%len(probes)], shape.threshold, e.confirm)
				}
			})
		}
	}
}

func BenchmarkParse(b *testing.B) {
	e := simulate(1).enrol(b, 512, 40)
	for b.Loop() {
		if _, err := (Scheme{}).Parse(e.helper); err != nil {
			b.Fatal(err)
		}
	}
}
