package finger

import (
	"bytes"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/finger/internal/register"
	"keyprint/models/finger/internal/ridge"
)

const (
	// minBlocks is 11 mm square. With fewer, a touch that is a little off shares too few.
	minBlocks = 22
	// minFit is the median likeness that an enrolment's own touches must reach.
	minFit = 14
	// minSupport spares a full search for nine strangers in ten. The least of 60 genuine touches had 18.
	minSupport = 6
	// usualDimensions makes a score read as a cosine for a template of 50 blocks.
	usualDimensions = 1600
	// A sealed record's length is open to see, and must not follow the finger. So zeros bring the aid and
	// the helper data's three bits for each value up to paddedSize, which holds a mosaic of 27 mm square.
	paddedSize, bitsPerValue = 1280, 3
)

var errMixed = &models.Hint{Code: "mixed", Text: "the touches do not show one finger: use the same one each time, and move it only a little"}

// join returns the samples' mosaics, which the caller wipes.
func join(samples []*models.Sample) mosaics {
	probes := make([]*register.Probe, len(samples))
	for i, s := range samples {
		probes[i] = probeOf(s)
	}
	return register.Join(probes)
}

type mosaics []register.Mosaic

func (ms mosaics) wipe() {
	for _, m := range ms {
		m.Wipe()
	}
}

func small(samples []*models.Sample) bool { return samples[0].Wanted > 0 }

// Join implements models.Aligner. It leaves out a touch that fits no other.
func (Model) Join(samples []*models.Sample) (template []float32, aid []byte, err error) {
	if small(samples) {
		return nil, nil, models.ErrTooLittle
	}
	all := join(samples)
	defer all.wipe()
	fits := slices.Sorted(slices.Values(all[0].Fits))
	if 2*(len(fits)+1) <= len(samples) {
		return nil, nil, errMixed
	}
	r := register.NewReference(all[0].Map)
	defer r.Wipe()
	if r.Blocks() < minBlocks || len(fits) > 0 && fits[len(fits)/2] < minFit {
		return nil, nil, models.ErrTooLittle
	}
	vec.Normalize(r.Values)
	padding := make([]byte, max(paddedSize-len(r.Bytes())-len(r.Values)*bitsPerValue/8, 0))
	return slices.Clone(r.Values), slices.Concat(r.Bytes(), padding), nil
}

// ParseAid implements models.Aligner. What follows the aid must not start with a zero.
func (Model) ParseAid(data []byte) (models.Aid, []byte, error) {
	layout, rest, err := register.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	return aid{layout}, bytes.TrimLeft(rest, "\x00"), nil
}

type aid struct{ *register.Layout }

func (a aid) Dimensions() int { return a.Blocks() * register.BlockSize }

// Worth evens out the strangers' cosines, whose spread falls as the template grows.
func (a aid) Worth() float32 { return ridge.Sqrt(float32(a.Dimensions()) / usualDimensions) }

func (a aid) Candidates(sample *models.Sample, support models.Support) (vec.Matrix, bool) {
	probe := probeOf(sample)
	warps := a.Search(probe, support)
	candidates := vec.NewMatrix(len(warps), a.Dimensions())
	for i, w := range warps {
		a.Describe(candidates.Row(i), probe.Map, w)
		vec.Normalize(candidates.Row(i))
	}
	return candidates, len(warps) > 0 && warps[0].Support >= minSupport
}
