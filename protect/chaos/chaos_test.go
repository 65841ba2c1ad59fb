package chaos

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"keyprint/internal/vec"
	"keyprint/protect/internal/gate/gatetest"
)

const blocks, blockSize = 200, 8

func scheme(parts int, product bool) (s Scheme, n int) {
	// Each word is as long as a template's block.
	book := vec.Matrix{Rows: 256, Cols: blockSize, Data: gatetest.Vector(99, 256*blockSize)}
	return Scheme{func() vec.Matrix { return book }, &Tuned, blocks, parts, product}, parts * blocks * blockSize
}

func TestKeepsTheContract(t *testing.T) {
	for parts := 1; parts <= 2; parts++ {
		s, n := scheme(parts, parts == 2)
		gatetest.Contract(t, s, n)
	}
}

func FuzzParse(f *testing.F) {
	s, n := scheme(1, false)
	gatetest.Fuzz(f, s, n)
}

func TestFrozenVector(t *testing.T) {
	s, n := scheme(1, false)
	helper, _, _ := gatetest.Enrol(t, s, gatetest.Vector(1, n), 1)
	if got := fmt.Sprintf("%x", sha256.Sum256(helper)); got != "bf7a96ebd312241dfe809b0ecc85156789d0abd916d7966fd60e62b8c7250721" {
		t.Errorf("the helper data changed: its hash is %s", got)
	}
}

// Software arithmetic rounds each step once, whatever the processor would fuse.
func TestOrbitRoundsEveryStep(t *testing.T) {
	o := &orbit{0.4191, 3.8841}
	x, rate := big.NewFloat(o.x), big.NewFloat(o.rate)
	for step := range 500 {
		rest := new(big.Float).Sub(big.NewFloat(1), x)
		x.Mul(x.Mul(rate, x), rest)
		if want, _ := x.Float64(); o.next() != want {
			t.Fatalf("step %d gave %v, not %v", step, o.x, want)
		}
	}
}

func TestEveryBitOfTheKeyMatters(t *testing.T) {
	s, n := scheme(1, false)
	template := gatetest.Vector(1, n)
	for seed := range byte(2) {
		helper, _, right := gatetest.Enrol(t, s, template, seed)
		stranger, highest := right.Score(gatetest.Rows(gatetest.Vector(2, n)), nil), float32(-1)
		for bit := range 8 * len(key{}) {
			changed := slices.Clone(helper)
			changed[1+bit/8] ^= 1 << (bit % 8)
			wrong, err := s.Parse(changed)
			if err != nil {
				t.Fatal(err)
			}
			highest = max(highest, wrong.Score(gatetest.Rows(template), nil))
		}
		if highest > stranger+0.06 {
			t.Errorf("with one bit of the key wrong the template scores %.3f, and a stranger %.3f", highest, stranger)
		}
	}
}

func TestOnlyChaoticRatesAreUsed(t *testing.T) {
	for _, rate := range Tuned {
		if !Chaotic(rate) {
			t.Errorf("the tuned rate %v is not chaotic", rate)
		}
	}
	periodic := key{5: 0x60, 0x6c} // 3.99026, where the period is five
	good := key{1, 2, 3, 4, 5, 0xf0}
	var k key
	if err := k.draw(bytes.NewReader(slices.Concat(periodic[:], good[:]))); err != nil || k != good {
		t.Errorf("the key drawn is %x (%v)", k, err)
	}
	if k.draw(bytes.NewReader(bytes.Repeat(periodic[:], 100))) == nil {
		t.Error("a periodic key was taken")
	}
}

func TestFusionRules(t *testing.T) {
	single, n := scheme(1, false)
	palm, vein := gatetest.Vector(1, n), gatetest.Vector(2, n)
	nearPalm, nearVein, stranger := gatetest.Near(palm, 0.95, 3), gatetest.Near(vein, 0.5, 4), gatetest.Vector(5, n)
	distance := func(s Scheme, template []float32, rows ...[]float32) float64 {
		_, _, l := gatetest.Enrol(t, s, template, 1)
		return 1 - float64(l.Score(gatetest.Rows(rows...), nil))
	}
	a, b := distance(single, palm, nearPalm), distance(single, vein, nearVein)
	for product, want := range map[bool]float64{false: (a + b) / 2, true: math.Sqrt(a * b)} {
		s, _ := scheme(2, product)
		// Each part matches in a different pose.
		got := distance(s, slices.Concat(palm, vein), slices.Concat(nearPalm, stranger), slices.Concat(stranger, nearVein))
		if math.Abs(got-want) > 1e-5 {
			t.Errorf("product %v: the distance is %v, not %v", product, got, want)
		}
	}
}
