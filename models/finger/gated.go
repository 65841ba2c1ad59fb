package finger

import (
	"errors"
	"math"

	"keyprint/models"
	"keyprint/models/finger/internal/register"
	"keyprint/models/finger/internal/ridge"
)

const (
	// maxReference leaves a record room for the rest. It holds 300 mm² of skin.
	maxReference = 3600
	// A stored map has every other cell each way, and its values in steps of valueStep.
	thinning  = 2
	valueStep = 0.4
)

// Reference implements models.Matcher. A small reader's touches need not all
// overlap, so each of its mosaics is kept; of a larger one's, only the main one.
func (Model) Reference(samples []*models.Sample) ([]byte, error) {
	all := join(samples)
	defer all.wipe()
	if !small(samples) {
		if all = all[:1]; 2*(len(all[0].Fits)+1) <= len(samples) {
			return nil, errMixed
		}
	}
	data := make([]byte, 0, maxReference)
	for _, m := range all {
		data = pack(data, m.Map)
	}
	return data, nil
}

// pack appends as much of the middle of a map as there is room for.
func pack(data []byte, m *ridge.Map) []byte {
	box := m.Bounds()
	w, h := box.Dx()/thinning+2, box.Dy()/thinning+2
	for len(data)+2+2*w*h > maxReference || max(w, h) > math.MaxUint8 {
		if w, h = min(w, max(w, h)-1), min(h, max(w, h)-1); min(w, h) < minSide/ridge.Pitch/thinning {
			return data
		}
	}
	corner := ridge.Point((box.Min.X+box.Max.X-thinning*(w-1))/2, (box.Min.Y+box.Max.Y-thinning*(h-1))/2)
	data = append(data, byte(w), byte(h))
	for i := range w * h {
		c := m.At(corner + ridge.Point(thinning*(i%w), thinning*(i/w)))
		flow := register.PackFlow(c.Flow, ridge.Abs(c.Flow))
		across := ridge.Across(register.UnpackFlow(flow))
		level := func(v complex64) byte { return byte(min(max(ridge.Dot(v, across)/valueStep, -7), 7) + 8.5) }
		data = append(data, flow, level(c.Spiral)<<4|level(c.Bend))
	}
	return data
}

func unpack(w, h int, data []byte) *ridge.Map {
	thin := ridge.NewMap(w, h)
	defer thin.Wipe()
	for i := range thin.Cells {
		if flow := register.UnpackFlow(data[2*i]); flow != 0 {
			value := func(level byte) complex64 { return ridge.Scale(ridge.Across(flow), (float32(level)-8)*valueStep) }
			thin.Cells[i] = ridge.Cell{Flow: flow, Spiral: value(data[2*i+1] >> 4), Bend: value(data[2*i+1] & 15)}
		}
	}
	m := ridge.NewMap(thinning*w, thinning*h)
	for i := range m.Cells {
		m.Cells[i] = thin.At(ridge.Scale(ridge.Point(i%m.W, i/m.W), 1.0/thinning))
	}
	return m
}

// ParseReference implements models.Matcher.
func (Model) ParseReference(data []byte) (models.Reference, error) {
	var pieces reference
	for len(data) > 2 && len(data) <= maxReference && len(pieces) < smallSamples {
		w, h := int(data[0]), int(data[1])
		if w*h == 0 || len(data) < 2+2*w*h {
			break
		}
		m := unpack(w, h, data[2:])
		pieces, data = append(pieces, register.NewReference(m)), data[2+2*w*h:]
		m.Wipe()
	}
	if len(data) > 0 || len(pieces) == 0 {
		pieces.Wipe()
		return nil, errors.New("the finger's reference is damaged")
	}
	return pieces, nil
}

// A reference is the separate pieces of one finger.
type reference []*register.Reference

// Score shares the false accept rate among the pieces, and moves the result to the bound scores' tail.
func (r reference) Score(sample *models.Sample) float32 {
	support := float32(math.Inf(-1))
	for _, piece := range r {
		support = max(support, piece.Match(probeOf(sample)).Support)
	}
	excess := (float64(support) - float64(gatedTail.Threshold(len(r)))) / gatedTail.Scale
	return float32(boundTail.Score + excess*boundTail.Scale)
}

// Support turns a gated score back into the matcher's own measure, for fitting.
func Support(score float32) float32 {
	return float32(gatedTail.Score + (float64(score)-boundTail.Score)/boundTail.Scale*gatedTail.Scale)
}

func (r reference) Wipe() {
	for _, piece := range r {
		piece.Wipe()
	}
}
