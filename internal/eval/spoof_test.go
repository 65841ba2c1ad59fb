package eval

import (
	"image"
	"strings"
	"testing"

	"keyprint/models"
)

// checkingModel gives each capture of a subject the next verdict in turn.
type checkingModel struct{ pixelModel }

func (m checkingModel) Extract(frame image.Image) (*models.Sample, error) {
	sample, err := m.pixelModel.Extract(frame)
	if err == nil {
		sample.Liveness = []models.Liveness{models.Spoof, models.Unchecked, models.Live}[frame.(*image.Gray).Pix[1]%3]
	}
	return sample, err
}

func TestSpoofChecksAreReportedApart(t *testing.T) {
	options := writeSet(t, map[string][]byte{"a": {1, 1, 1, 1, 1}, "b": {2, 2, blank, 9}, "few": {3}})
	unchecked := mustRun(t, options)
	options.Trait.Model = checkingModel{}
	checked := mustRun(t, options)
	if want := (SpoofCheck{Live: 1, Spoof: 3, Unchecked: 1, MatchedSpoof: 1, MatchedUnchecked: 1}); checked.SpoofCheck != want {
		t.Errorf("got %+v, want %+v", checked.SpoofCheck, want)
	}
	if checked.FalseRejects != 2 || unchecked.FalseRejects != 2 {
		t.Errorf("%d false rejects with the check and %d without, want 2", checked.FalseRejects, unchecked.FalseRejects)
	}
	for r, want := range map[*Result]int{checked: 2, unchecked: 0} {
		var both strings.Builder
		if r.WriteText(&both) != nil || r.WriteHTML(&both) != nil {
			t.Fatal("cannot write the reports")
		}
		if got := strings.Count(both.String(), "would refuse 2 of the 3 genuine matches"); got != want {
			t.Errorf("%d reports tell of the check, want %d", got, want)
		}
	}
}
