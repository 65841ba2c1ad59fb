package region_test

import (
	"math"
	"testing"

	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/models/finger/cnn/internal/region"
	"keyprint/models/finger/internal/ridge"
)

func TestTheReferencePointIsTheCore(t *testing.T) {
	for identity, loops := uint64(1), 0; loops < 5; identity++ {
		tip := synth.NewFingertip(identity)
		if tip.Pattern != synth.LeftLoop && tip.Pattern != synth.RightLoop {
			continue
		}
		loops++
		touch := tip.Press(1)
		m, err := region.Read(touch.Image, synth.FingerDPI)
		testenv.Must(t, err)
		found, core := ridge.Scale(region.Reference(m), ridge.Pitch), touch.ToImage(tip.Cores[0])
		if off := math.Hypot(float64(real(found))-core.X, float64(imag(found))-core.Y); off > 18 {
			t.Errorf("finger %d: the reference point is %.0f pixels, over two ridges, from the core", identity, off)
		}
	}
}

func TestAnEmptyPrintGivesAnEmptyCrop(t *testing.T) {
	m, crop := ridge.NewMap(12, 12), make([]float32, region.Planes*region.Side*region.Side)
	region.Crop(crop, m, region.Reference(m), 1, region.Side, region.Step)
	testenv.Equal(t, "shown", region.Shown(crop), 0)
}
