package sketch

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyprint/internal/vec"
	"keyprint/protect"
)

func stranger(rng *rand.Rand) []float32 {
	v := make([]float32, HashBits)
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	vec.Normalize(v)
	return v
}

// near returns a stranger's candidate, and then one at about that cosine with the template.
func near(rng *rand.Rand, template []float32, cosine float64) vec.Matrix {
	m := vec.NewMatrix(2, HashBits)
	copy(m.Row(0), stranger(rng))
	vec.AddScaled(m.Row(1), float32(cosine), template)
	vec.AddScaled(m.Row(1), float32(math.Sqrt(1-cosine*cosine)), stranger(rng))
	return m
}

func bind(t rapid.TB, template []float32, bits int, seed byte) (l protect.Lock, helper, message []byte) {
	helper, message, err := Scheme{}.Bind(template, bits, rand.NewChaCha8([32]byte{seed}))
	if err != nil {
		t.Fatal(err)
	}
	if l, err = (Scheme{}).Parse(helper); err != nil {
		t.Fatal(err)
	}
	return l, helper, message
}

func is(message []byte) func([]byte) bool {
	return func(m []byte) bool { return bytes.Equal(m, message) }
}

func TestReleasesOnlyAboveTheThresholdAndOnConfirmation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		bits, template := rapid.IntRange(1, MaxMessageBits).Draw(t, "bits"), stranger(rng)
		l, _, message := bind(t, template, bits, rapid.Byte().Draw(t, "key"))
		sample := near(rng, template, 0.95)
		score := l.Score(sample, message)
		if len(message) != (bits+7)/8 || math.Abs(float64(score)-0.95) > 0.03 {
			t.Fatalf("%d bytes for %d bits, and a score of %g at cosine 0.95", len(message), bits, score)
		}
		if !bytes.Equal(l.Release(sample, score, is(message)), message) {
			t.Fatal("a near sample was refused")
		}
		if l.Release(sample, score+0.001, is(message)) != nil || l.Release(sample, 0, is(nil)) != nil {
			t.Fatal("it opened below the threshold, or unconfirmed")
		}
		if l.Release(near(rng, template, 0), 0.3, is(message)) != nil {
			t.Fatal("it opened to a stranger")
		}
		if l.Wipe(); l.Release(sample, 0.3, is(message)) != nil {
			t.Fatal("it opened after being wiped")
		}
	})
}

func TestAShorterMessageReachesFurther(t *testing.T) {
	const trials = 100
	for _, tc := range []struct {
		bits        int
		cosine      float64
		least, most int
	}{{56, 0.6, 90, trials}, {104, 0.6, 55, 85}, {104, 0.72, 95, trials}, {168, 0.6, 0, 5}} {
		rng, opened := rand.New(rand.NewPCG(1, 0)), 0
		for i := range trials {
			template := stranger(rng)
			l, _, message := bind(t, template, tc.bits, byte(i))
			if l.Release(near(rng, template, tc.cosine), 0.4, is(message)) != nil {
				opened++
			}
		}
		if opened < tc.least || opened > tc.most {
			t.Errorf("%d bits at cosine %g: %d of %d opened, want %d to %d", tc.bits, tc.cosine, opened, trials, tc.least, tc.most)
		}
	}
}

func TestOnlyStolenKeysLinkRecords(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for i := range byte(20) {
		template := stranger(rng)
		l, _, _ := bind(t, template, 104, i)
		mate, _, _ := bind(t, near(rng, template, 0.8).Row(1), 104, 100+i)
		other, _, _ := bind(t, stranger(rng), 104, 200+i)
		if blind := l.Link(mate, false); math.Abs(float64(blind)) > 0.15 {
			t.Errorf("without keys, one person's records are %g alike", blind)
		}
		if mated, unmated := l.Link(mate, true), l.Link(other, true); mated < 0.25 || unmated > 0.15 {
			t.Errorf("with keys, one person's records are %g alike and two people's %g", mated, unmated)
		}
	}
}

func TestBindRefusesBadInput(t *testing.T) {
	good, random := stranger(rand.New(rand.NewPCG(3, 0))), strings.Repeat("r", 64)
	for _, tc := range []struct {
		template     []float32
		bits         int
		random, want string
	}{
		{good, 0, random, "from 1 to 176 bits"},
		{good, MaxMessageBits + 1, random, "from 1 to 176 bits"},
		{good[1:], 104, random, "1024 values"},
		{make([]float32, HashBits), 104, random, "zero"},
		{append(slices.Clone(good[1:]), float32(math.NaN())), 104, random, "not finite"},
		{good, 104, random[:40], "random bytes"},
	} {
		if _, _, err := (Scheme{}).Bind(tc.template, tc.bits, strings.NewReader(tc.random)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want an error about %q", err, tc.want)
		}
	}
}

// frozenTemplate has distinct whole numbers, so that every machine ranks them alike.
func frozenTemplate() vec.Matrix {
	m := vec.NewMatrix(1, HashBits)
	for i := range m.Data {
		m.Data[i] = float32(1+i*389%HashBits) * sign(byte(i*i/7))
	}
	return m
}

// The file is helper data and then its message, as the first release made them.
func TestFrozenHelperData(t *testing.T) {
	l, helper, message := bind(t, frozenTemplate().Data, 104, 1)
	frozen, err := os.ReadFile("testdata/version1.bin")
	if err != nil || !bytes.Equal(slices.Concat(helper, message), frozen) {
		t.Fatalf("the stored form has changed (%v)", err)
	}
	if l.Release(frozenTemplate(), 0.9, is(message)) == nil {
		t.Error("the frozen helper data does not open")
	}
}

func FuzzParse(f *testing.F) {
	_, helper, _ := bind(f, frozenTemplate().Data, 104, 1)
	f.Add(helper)
	f.Add(helper[:100])
	f.Add([]byte{})
	for _, damage := range [][2]int{{0, 2}, {1, 0}, {1, 23}, {1, 24}, {3, 0xff}, {2, int(helper[2]) ^ 1}} {
		damaged := slices.Clone(helper)
		damaged[damage[0]] = byte(damage[1])
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := Scheme{}.Parse(data)
		if err != nil {
			return
		}
		if l.Release(frozenTemplate(), -1, is(nil)) != nil || l.Link(l, true) < 0.99 {
			t.Error("the lock opened unconfirmed, or is unlike itself")
		}
	})
}
