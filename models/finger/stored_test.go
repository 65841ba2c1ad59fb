package finger_test

import (
	"encoding/json"
	"os"
	"testing"

	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/testenv"
	"keyprint/models/finger"
)

// The fixture holds a bound and a gated enrolment of a synthetic finger, and
// another touch of it. Every release must open both: never make them again.
func TestReleasedEnrolmentsOpen(t *testing.T) {
	var stored []struct {
		Scheme                    string
		Helper, Secret, PublicKey []byte
	}
	data, err := os.ReadFile("testdata/finger-1.json")
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal(data, &stored))
	testenv.Equal(t, "enrolments", len(stored), 2)
	touch, err := imagefile.Read("testdata/synthetic.jpg")
	testenv.Must(t, err)
	sample, err := finger.Model{}.Extract(touch)
	testenv.Must(t, err)
	for _, s := range stored {
		rec := &record.Open{
			Model: "finger-1", Scheme: s.Scheme, PublicKey: s.PublicKey,
			Helper: secret.Take(s.Helper), Secret: secret.Take(s.Secret),
		}
		m, err := trait(t, pipeline.DefaultScheme).Matcher(rec, 1)
		testenv.Must(t, err)
		testenv.Equal(t, s.Scheme+" opens", m.Match(sample) != nil, true)
	}
}
