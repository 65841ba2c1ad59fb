package eval

import (
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/fusion"
	"keyprint/protect"
)

// crowd has n subjects with so many images each.
func crowd(t *testing.T, n, images int) Options {
	subjects := map[string][]byte{}
	for i := range n {
		subjects[fmt.Sprintf("s%02d", i)] = slices.Repeat([]byte{byte(1 + i)}, images)
	}
	return writeSet(t, subjects)
}

func TestDSysOnKnownDistributions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	draw := func(n int, mean, deviation float64) (scores []float32) {
		for range n {
			scores = append(scores, float32(mean+deviation*rng.NormFloat64()))
		}
		return scores
	}
	for _, c := range [][2]float64{{0, 1}, {0.3, 1}, {1, 1}, {-1, 1}, {0, 2}, {3, 1}, {20, 1}} {
		var want float64
		for x := -15.0; x < 30; x += 0.01 {
			z := (x - c[0]) / c[1]
			p, q := math.Exp(-z*z/2)/c[1], math.Exp(-x*x/2)
			want += 0.01 / math.Sqrt(2*math.Pi) * p * max(p-q, 0) / (p + q)
		}
		l := newLinkability(draw(10_000, c[0], c[1]), draw(30_000, 0, 1))
		if math.Abs(l.DSys-want) > 0.015 || l.Shuffled <= 0 || l.Shuffled > 0.01 || l.ShuffledMax < l.Shuffled {
			t.Errorf("mean %v, deviation %v: got %s, want %.3f", c[0], c[1], l.describe(), want)
		}
	}
	// Half of the mates score 1, as a tenth of the others do: 0.5 × 0.4/0.6.
	ones := func(n, of int) []float32 { return append(make([]float32, of-n), slices.Repeat([]float32{1}, n)...) }
	if got := newLinkability(ones(500, 1000), ones(300, 3000)).DSys; math.Abs(got-1.0/3) > 1e-9 {
		t.Errorf("two values: got %v, want a third", got)
	}
	testenv.Equal(t, "equal scores", newLinkability(ones(0, 100), ones(0, 300)).DSys, 0)
}

func TestPairs(t *testing.T) {
	a := writeSet(t, map[string][]byte{"a": {1, 1, 1, 1, 1}, "b": {2, 2, 2}, "c": {3, 3, 3}, "a0": {4}})
	b := writeSet(t, map[string][]byte{"p": {5, 5, 5, 5}, "q": {6, 6, blank, 6}, "r": {7, 7}})
	people, unpaired, err := readPeople([]string{a.Dir, b.Dir}, 2)
	testenv.Must(t, err)
	testenv.Equal(t, "people", strings.ReplaceAll(fmt.Sprint(people, unpaired), ".png", ""),
		"[{a+p [[a/0 p/0] [a/1 p/1]] [[a/2 p/2] [a/3 p/3] [a/4 p/2]]} {b+q [[b/0 q/0] [b/1 q/1]] [[b/2 q/2] [b/2 q/3]]} {a0+r [] [[a0/0 r/0] [a0/0 r/1]]}] 1")

	a.Trait.Name, a.Trait.Model, a.Paired, a.Keys = "face+palm", fusion.Model{pixelModel{}, pixelModel{}}, []string{b.Dir}, true
	a.Trait.MessageBits = 16
	r := mustRun(t, a)
	text, html := render(t, r)
	if !r.Paired || r.Genuine != 5 || r.FalseRejects != 0 || r.Impostor != 9 || r.FalseAccepts != 0 || r.Keys == nil ||
		!strings.Contains(text, ", paired") || !strings.Contains(html, ", paired") {
		t.Errorf("a paired run:\n%s", text)
	}
	a.Paired = nil
	if _, err := Run(t.Context(), a); err == nil {
		t.Error("two traits ran on one folder")
	}
}

func TestIdentificationAndOperatingPoints(t *testing.T) {
	r := mustRun(t, writeSet(t, map[string][]byte{"a": {1, 1, 1, 1}, "b": {2, 2, 1, blank}}))
	if id := r.Identification; id.First != 2 || !slices.Equal(id.CMC, []float64{0.5, 0.75}) {
		t.Errorf("got %+v", id)
	}
	var genuine, impostor histogram
	for i := range 5000 {
		impostor.add(float32(i) / 10_000)
		genuine.add(0.4 + float32(i)/10_000)
	}
	for i, p := range operatingPoints(tradeOff(&genuine, &impostor, 0), impostor.total) {
		if want := 0.2 - p.FAR; math.Abs(p.FRR-want) > 0.0005 || p.Resolved != (i < 2) {
			t.Errorf("got %+v, want an FRR of %v", p, want)
		}
	}
}

// A toy scheme keeps the template's signs, flipped by a key unless it is careless.
type toy struct {
	careless bool
	codings  *atomic.Int64
}

type toyLock struct {
	toy
	key  uint64
	code []uint16
}

func (toy) Gated() bool { return true }

func (s toy) Bind(template []float32, _ int, random io.Reader) (helper, message []byte, err error) {
	helper = make([]byte, 8)
	if !s.careless {
		_, err = io.ReadFull(random, helper)
	}
	for _, bit := range (toyLock{toy: s, key: binary.LittleEndian.Uint64(helper)}).Code(vec.Matrix{Rows: 1, Cols: len(template), Data: template}) {
		helper = append(helper, byte(bit))
	}
	return helper, []byte("toy"), err
}

func (s toy) Parse(helper []byte) (protect.Lock, error) {
	l := toyLock{toy: s, key: binary.LittleEndian.Uint64(helper)}
	for _, bit := range helper[8:] {
		l.code = append(l.code, uint16(bit))
	}
	return l, nil
}

func (l toyLock) Code(candidates vec.Matrix) (code []uint16) {
	l.codings.Add(1)
	flips := rand.New(rand.NewPCG(l.key, 0))
	for _, x := range candidates.Row(candidates.Rows - 1) {
		code = append(code, uint16(math.Float32bits(x)>>31^flips.Uint32()&1))
	}
	return code
}

func (l toyLock) Compare(code []uint16) (score float32) {
	for i, bit := range code {
		score += (1 - 2*float32(bit^l.code[i])) / float32(len(code))
	}
	return score
}

func (l toyLock) Score(candidates vec.Matrix, _ []byte) float32 { return l.Compare(l.Code(candidates)) }

func (l toyLock) Release(candidates vec.Matrix, threshold float32, confirm func([]byte) bool) []byte {
	if message := []byte("toy"); l.Score(candidates, nil) >= threshold && confirm(message) {
		return message
	}
	return nil
}

func (l toyLock) Link(other protect.Lock, keys bool) float32 {
	o := other.(toyLock)
	code := slices.Clone(o.code)
	if keys {
		zero := vec.NewMatrix(1, len(code))
		ours, theirs := l.Code(zero), o.Code(zero)
		for i := range code {
			code[i] ^= ours[i] ^ theirs[i]
		}
	}
	return l.Compare(code)
}

func (toyLock) Wipe() {}

// A restless scheme takes its key from the template, against the contract of protect.Keyed.
type restless struct{ toy }

func (s restless) Bind(template []float32, bits int, _ io.Reader) (helper, message []byte, err error) {
	return s.toy.Bind(template, bits, seeded(fmt.Sprint(template[0])))
}

func TestKeyedLocksShareOneCode(t *testing.T) {
	options, scheme := crowd(t, 40, 4), toy{codings: new(atomic.Int64)}
	options.Trait.Scheme = scheme
	r := mustRun(t, options)
	if n := scheme.codings.Load(); r.Impostor != 80*39 || r.EER != 0 || n > 600 {
		t.Errorf("%d codings for %d impostor trials, with an EER of %v", n, r.Impostor, r.EER)
	}
	options.Trait.Scheme = restless{scheme}
	if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), "do not share") {
		t.Errorf("locks with keys of their own gave %v", err)
	}
}

func TestKeys(t *testing.T) {
	options := crowd(t, 30, 12)
	options.Keys, options.Bits = true, true
	options.Trait.Scheme = toy{codings: new(atomic.Int64)}
	r := mustRun(t, options)
	text, html := render(t, r)
	if k := r.Keys; !k.Revocable || k.Revoked.Trials != 180 || k.Unknown.Trials != 180*29 || k.Revoked.Reached+k.Unknown.Reached != 0 || k.SharedImages != 0 ||
		k.LinkUnknown.Mated != 450 || k.LinkUnknown.DSys > 0.06 || k.LinkStolen.DSys < 0.99 || len(r.Bits) > 0 || strings.Count(html, "<svg") != 6 {
		t.Errorf("a scheme that only its key unlinks:\n%s", text)
	}
	options.Trait.Scheme = toy{careless: true, codings: new(atomic.Int64)}
	r = mustRun(t, options)
	if text, _ := render(t, r); r.Keys.Revocable || r.Keys.Revoked.Reached != 180 || r.Keys.LinkUnknown.DSys < 0.99 || !strings.Contains(text, "does not revoke") {
		t.Errorf("a scheme that ignores its key:\n%s", text)
	}
}

// A picky model makes a template only of the enrolment's own images.
type picky struct{ pixelModel }

func (m picky) Extract(frame image.Image) (*models.Sample, error) {
	sample, err := m.pixelModel.Extract(frame)
	if err == nil {
		sample.Wanted = int(frame.(*image.Gray).Pix[1])
	}
	return sample, err
}

func (m picky) Template(samples []*models.Sample) ([]float32, error) {
	if samples[0].Wanted > 0 {
		return nil, &models.Hint{Code: "mixed", Text: "they differ"}
	}
	return m.pixelModel.Template(samples)
}

func TestBitsAndTheDefaultSchemesKeys(t *testing.T) {
	options := crowd(t, 3, 3)
	options.Keys = true
	r := mustRun(t, options)
	if text, _ := render(t, r); r.Keys.SharedImages != 3 || r.Keys.LinkUnknown.Mated != 3*45 || r.Keys.LinkStolen.Mated != 45 {
		t.Errorf("the keys are not drawn again:\n%s", text)
	}

	options = crowd(t, 2, 3)
	options.Keys, options.Bits, options.Trait.Model = true, true, picky{}
	r = mustRun(t, options)
	text, html := render(t, r)
	// A code of length 128 holds no more than 127 bits.
	if b := r.Bits; len(b) != 5 || b[0].Accepted != 2 || b[4].Bits != 104 || b[4].Genuine != 2 || b[4].Accepted == 2 || !strings.Contains(html, "against bits") {
		t.Errorf("lengths:\n%s", text)
	}
	if r.Keys != nil || !strings.Contains(text, "not measured") {
		t.Errorf("a model that makes no six records:\n%s", text)
	}
}
