package pipeline

import (
	"testing"
	"time"

	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/sensors"
)

func TestLiveSensorsWaitAWhileForEveryTrait(t *testing.T) {
	start, noEye := time.Now(), &models.Hint{Code: "no-eye"}
	var late straggler
	for _, c := range []struct {
		after time.Duration
		lacks *models.Hint
		held  bool
	}{{0, noEye, true}, {patience / 2, nil, false}, {patience - 1, noEye, true}, {patience, noEye, false}} {
		seen := observation{{sample: &models.Sample{Lacks: c.lacks}}}
		late.screen(sensors.Frame{Time: start.Add(c.after)}, seen)
		testenv.Equal(t, "held back after "+c.after.String(), seen[0].err != nil, c.held)
	}
}

func TestAFaceLingersBesideOtherTraitsToo(t *testing.T) {
	there := false
	door := doorway{report: func(still bool) { there = still }}
	seen := observation{{name: "face+iris", sample: &models.Sample{}}}
	door.screen(sensors.Frame{}, seen)
	testenv.Is(t, seen[0].err, errLingering)
	testenv.Equal(t, "reported", there, true)
}
