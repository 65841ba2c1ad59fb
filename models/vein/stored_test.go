package vein_test

import (
	"encoding/json"
	"testing"

	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/testenv"
)

// The fixture holds an enrolment of a synthetic hand, and another frame of it.
// Every release must open it: never make it again.
func TestReleasedEnrolmentOpens(t *testing.T) {
	var stored struct{ Helper, Secret, PublicKey []byte }
	testenv.Must(t, json.Unmarshal(testenv.Read(t, "testdata/vein-1.json"), &stored))
	frame, err := imagefile.Read("testdata/synthetic.jpg")
	testenv.Must(t, err)
	matcher, err := trait(t).Matcher(&record.Open{
		Model: "vein-1", Scheme: pipeline.DefaultScheme, PublicKey: stored.PublicKey,
		Helper: secret.Take(stored.Helper), Secret: secret.Take(stored.Secret),
	}, 1)
	testenv.Must(t, err)
	testenv.Equal(t, "opens", matcher.Match(extract(t, frame)) != nil, true)
}
