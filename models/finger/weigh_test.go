package finger_test

import (
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"testing"

	"keyprint/internal/pipeline"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
	"keyprint/models/finger"
	"keyprint/protect"
	"keyprint/sensors"
)

func TestWeighingHelpsTheDecoderAndNotTheScore(t *testing.T) {
	t.Parallel()
	fingers := trait(t, pipeline.DefaultScheme)
	rec, message, err := fingers.Bind(touches(t, whole, 3, 1, 2, 3), rand.NewChaCha8([32]byte{}))
	testenv.Must(t, err)
	slipped := touches(t, func(img *image.Gray) sensors.Frame {
		lower := image.Rect(0, 260, img.Rect.Dx(), img.Rect.Dy())
		draw.Draw(img, lower, img, lower.Min.Add(image.Pt(0, -30)), draw.Src) //nolint:gocritic // the print slips over itself
		return whole(img)
	}, 3, 6)
	m, err := fingers.Matcher(rec, 1)
	testenv.Must(t, err)
	aid, _, err := finger.Model{}.ParseAid(rec.Helper.Expose())
	testenv.Must(t, err)
	guide := m.Lock().(protect.Guide)
	candidates, _ := aid.Candidates(slipped[0], guide.Support)
	aid.Weigh(candidates.Row(0), guide.Support)
	plain, weighed := m.Score(slipped[0], message), vec.Dot(candidates.Row(0), guide.Template(message))*aid.Worth()
	if weighed < plain+0.05 {
		t.Fatalf("weighing took the score only from %.3f to %.3f", plain, weighed)
	}

	// Sharing the false accept rate is the only way to raise a threshold.
	tail := finger.Model{}.Card().Tail
	for _, above := range []float64{-0.01, 0.01} {
		m, err := fingers.Matcher(rec, int(math.Exp((float64(plain)+above-tail.Score)/tail.Scale)))
		testenv.Must(t, err)
		testenv.Equal(t, "opens", opens(m, slipped), above < 0)
	}
}
