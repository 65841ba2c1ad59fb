package palm

import (
	"testing"

	"keyprint/internal/synth"
	"keyprint/internal/vec"
	"keyprint/models"
)

func TestSyntheticPalms(t *testing.T) {
	m := New()
	lowest, highest := float32(1), float32(0)
	for id := range uint64(10) {
		var samples []*models.Sample
		for c := range uint64(5) {
			s, err := m.Extract(synth.Palm(id, c))
			if err != nil {
				t.Fatal(err)
			}
			samples = append(samples, s)
		}
		template, err := m.Template(samples)
		if err != nil {
			t.Fatal(err)
		}
		for other := range uint64(10) {
			s, _ := m.Extract(synth.Palm(other, 9+id))
			var score float32
			for i := range s.Candidates.Rows {
				score = max(score, vec.Dot(template, s.Candidates.Row(i)))
			}
			if other == id {
				lowest = min(lowest, score)
			} else {
				highest = max(highest, score)
			}
		}
	}
	if threshold := m.Card().Tail.Threshold(1); lowest < threshold || highest >= threshold {
		t.Errorf("genuine from %v, impostors to %v", lowest, highest)
	}
	t.Log(lowest, highest)
}
