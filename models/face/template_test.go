package face

import (
	"math/rand/v2"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models"
)

// sampleOf returns a capture of a made-up person. Two of them have a cosine near 0.6.
func sampleOf(person rune, capture int) *models.Sample {
	who, noise := rand.New(rand.NewPCG(uint64(person), 0)), rand.New(rand.NewPCG(uint64(person), 1+uint64(capture)))
	row := vec.NewMatrix(1, Features)
	for i := range row.Data {
		row.Data[i] = float32(who.NormFloat64() + 0.8*noise.NormFloat64())
	}
	vec.Normalize(row.Data)
	return &models.Sample{Candidates: row}
}

func TestTemplateIsOnePersons(t *testing.T) {
	m := &model{whitening: vec.Affine{Weights: vec.NewMatrix(Features, Features)}}
	for people, code := range map[string]string{
		"a": "", "aa": "", "aaaaa": "", "aab": "", "baaaa": "",
		"ab": "inconsistent", "abc": "inconsistent", "ababa": "inconsistent", "aaabc": "inconsistent",
	} {
		var samples []*models.Sample
		for i, person := range people {
			samples = append(samples, sampleOf(person, i))
		}
		template, err := m.Template(samples)
		testenv.Equal(t, people, codeOf(t, err), code)
		if err != nil {
			continue
		}
		if own := vec.Dot(template, sampleOf('a', 9).Candidates.Data); own < 0.5 {
			t.Errorf("%s: the owner scores %.2f", people, own)
		}
		for i, s := range samples {
			if score := vec.Dot(template, s.Candidates.Data); people[i] != 'a' && score > 0.2 {
				t.Errorf("%s: the stranger scores %.2f", people, score)
			}
		}
	}
	_, err := m.Template(nil)
	testenv.Says(t, err, "needs samples")
	_, err = m.Template([]*models.Sample{sampleOf('a', 0), {Candidates: vec.NewMatrix(1, 512)}})
	testenv.Says(t, err, "sample 2")
}
