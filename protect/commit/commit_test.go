package commit_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/protect"
	"keyprint/protect/commit"
)

var radius = map[commit.Scheme]int{commit.Short: 365, commit.Long: 341}

func stream(seed byte) *rand.ChaCha8 { return rand.NewChaCha8([32]byte{seed}) }

func templates(seed byte, count int) []float32 {
	values, random := make([]float32, count*commit.Length), stream(seed)
	for i := range values {
		values[i] = float32(random.Uint64()%2) - 0.5
	}
	return values
}

// flipped returns a template with exactly that many signs changed.
func flipped(template []float32, count int, seed byte) []float32 {
	probe := slices.Clone(template[:commit.Length])
	for _, i := range rand.New(stream(seed)).Perm(commit.Length)[:count] {
		probe[i] = -probe[i]
	}
	return probe
}

func rows(values ...[]float32) vec.Matrix {
	return vec.Matrix{Rows: len(values), Cols: commit.Length, Data: slices.Concat(values...)}
}

func bind(t testing.TB, scheme commit.Scheme, template []float32, seed byte) (l protect.Lock, helper, message []byte) {
	t.Helper()
	helper, message, err := scheme.Bind(template, 128, stream(seed))
	testenv.Must(t, err)
	l, err = scheme.Parse(helper)
	testenv.Must(t, err)
	return l, helper, message
}

func anything([]byte) bool { return true }

func TestEachTemplateOpensUpToTheRadiusAndNoFurther(t *testing.T) {
	for scheme, most := range radius {
		for seed := range byte(commit.MaxTemplates) {
			all := templates(seed, commit.MaxTemplates)
			l, _, message := bind(t, scheme, all, 100+seed)
			own, stranger := all[int(seed)*commit.Length:], templates(200, 1)
			near, far := rows(stranger, flipped(own, most, seed)), rows(flipped(own, most+1, seed))
			testenv.Equal(t, "opens at the radius", bytes.Equal(l.Release(near, -1, anything), message), true)
			testenv.Equal(t, "opens beyond it", l.Release(far, -1, anything) != nil, false)
			testenv.Equal(t, "score", l.Score(near, message), commit.Agreement(most))
		}
	}
}

func TestTheThresholdAndTheConfirmationBothHold(t *testing.T) {
	template := templates(1, 1)
	l, _, message := bind(t, commit.Short, template, 2)
	probe := rows(flipped(template, 200, 3))
	opens := func(threshold float32, confirm func([]byte) bool) bool {
		return l.Release(probe, threshold, confirm) != nil
	}
	testenv.Equal(t, "at its score", opens(l.Score(probe, message), anything), true)
	testenv.Equal(t, "one bit stricter", opens(commit.Agreement(199), anything), false)
	testenv.Equal(t, "with no threshold", opens(float32(math.NaN()), anything), false)
	testenv.Equal(t, "unconfirmed", opens(0, func([]byte) bool { return false }), false)
	testenv.Equal(t, "another model's vector", l.Release(vec.NewMatrix(1, 512), -1, anything) != nil, false)
	l.Wipe()
	testenv.Equal(t, "wiped", opens(0, anything), false)
}

func TestTwoCommitmentsOfOneFingerCanBeLinked(t *testing.T) {
	template := templates(1, 1)
	first, _, _ := bind(t, commit.Short, slices.Concat(templates(2, 1), template), 3)
	for scheme := range radius {
		again, _, _ := bind(t, scheme, flipped(template, 300, 4), 5)
		stranger, _, _ := bind(t, scheme, templates(6, 1), 7)
		testenv.Equal(t, "the same finger", first.Link(again, false), commit.Agreement(300))
		testenv.Equal(t, "a stranger", first.Link(stranger, true), 0)
	}
}

func TestBindNamesWhatItCannotDo(t *testing.T) {
	_, _, err := commit.Short.Bind(templates(1, 1), 134, stream(1))
	testenv.Says(t, err, "BCH(2047,133) cannot hide 134 bits")
	for _, template := range [][]float32{nil, templates(1, 1)[1:], templates(1, 6)} {
		_, _, err = commit.Short.Bind(template, 128, stream(1))
		testenv.Says(t, err, "from 1 to 5 templates")
	}
	_, _, err = commit.Short.Bind(templates(1, 1), 128, strings.NewReader("short"))
	testenv.Says(t, err, "cannot draw a message")
}

// Records depend on these: never make them again.
func TestTheFormatIsFrozen(t *testing.T) {
	for scheme, want := range map[commit.Scheme]string{
		commit.Short: "1b112d0d4a5a9b054ec9d2caad695855059de225bd2c9125e3a5bf930f242273",
		commit.Long:  "9e87052754c677f5cc2a3be1814e012d781017f139f644efc0b2a2f19ecf1950",
	} {
		_, helper, message := bind(t, scheme, templates(1, commit.MaxTemplates), 2)
		testenv.Equal(t, "digest", fmt.Sprintf("%x", sha256.Sum256(slices.Concat(helper, message))), want)
	}
}

func FuzzParse(f *testing.F) {
	_, helper, message := bind(f, commit.Short, templates(1, 2), 2)
	for _, seed := range [][]byte{nil, helper, helper[:2], helper[:258], helper[:300], append([]byte{2}, helper[1:]...)} {
		f.Add(seed)
	}
	probe := rows(templates(3, 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := commit.Short.Parse(data)
		if err != nil {
			return
		}
		testenv.Equal(t, "version", data[0], 1)
		opened := l.Release(probe, 0.7, func(m []byte) bool { return bytes.Equal(m, message) }) != nil
		testenv.Equal(t, "opens", opened, l.Score(probe, message) >= 0.7)
	})
}
