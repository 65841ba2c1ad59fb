package palm

import (
	"slices"
	"testing"

	"keyprint/models"
)

func TestTemplateDropsALoneOutlier(t *testing.T) {
	samples := captures(t, 1, 1, 1, 1, 2)
	owner, stranger := samples[:4:4], samples[4]
	want := enrol(t, owner)
	for at := range 5 {
		if got := enrol(t, slices.Insert(owner, at, stranger)); !slices.Equal(got, want) {
			t.Errorf("a stranger at position %d changed the template", at)
		}
	}
}

func TestTemplateRefusesMixedPalms(t *testing.T) {
	for _, identities := range [][]uint64{{1, 2}, {1, 2, 3}, {1, 1, 2, 2}, {1, 2, 1, 2, 1}} {
		if _, err := New().Template(captures(t, identities...)); hintCode(err) != "inconsistent" {
			t.Errorf("palms %v: error %v", identities, err)
		}
	}
}

func TestTemplateRefusesUnusableSamples(t *testing.T) {
	wiped := captures(t, 1, 1, 1)
	for _, s := range wiped {
		s.Wipe()
	}
	for name, samples := range map[string][]*models.Sample{"none": nil, "nil": {nil}, "empty": {{}, {}, {}}, "wiped": wiped} {
		if _, err := New().Template(samples); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
