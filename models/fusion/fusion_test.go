package fusion

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/sensors"
)

// A verdict is a model that always finds the same.
type verdict struct {
	liveness models.Liveness
	hint     *models.Hint
}

func (verdict) Card() models.Card { return models.Card{Tail: models.Tail{Score: 0.4, Scale: 0.02}} }

func (v verdict) Extract(image.Image) (*models.Sample, error) {
	if v.hint != nil {
		return nil, v.hint
	}
	return &models.Sample{Liveness: v.liveness}, nil
}

// Strangers who just fill each trait's tail pass the fused threshold as rarely as its own tail says.
func TestTheFusedTailIsCalibrated(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, m := range []Model{{verdict{}, verdict{}}, {verdict{}, verdict{}, verdict{}}} {
		const trials = 3_000_000
		threshold, scores, passed := m.Card().Tail.Threshold(1), make([]float32, len(m)), 0
		for range trials {
			var sum float64
			for i := range scores {
				rarity := random.ExpFloat64()
				scores[i], sum = float32(0.4+0.02*(rarity+math.Log(models.FAR))), sum+rarity
			}
			if sum > 8 && m.Score(scores) >= threshold {
				passed++
			}
		}
		if passed < 15 || passed > 48 {
			t.Errorf("%d traits: %d of %d strangers passed, and about 30 should", len(m), passed, trials)
		}
	}
}

func TestOneTraitInViewIsEnough(t *testing.T) {
	away, picture := &models.Hint{Code: "away"}, sensors.Frame{Image: image.White}
	both := sensors.Views{picture, picture}
	sample, err := Model{verdict{hint: away}, verdict{}}.Extract(both)
	testenv.Must(t, err)
	testenv.Equal(t, "what it lacks", sample.Lacks, away)
	sample, err = Model{verdict{liveness: models.Spoof}, verdict{}}.Extract(both)
	testenv.Must(t, err)
	testenv.Equal(t, "a spoof spoils the whole", sample.Liveness, models.Spoof)
	_, err = Model{verdict{hint: away}, verdict{}}.Extract(sensors.Views{picture, {}})
	testenv.Is(t, err, away)
}
