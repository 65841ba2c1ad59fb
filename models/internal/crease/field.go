// Package crease turns a palm's pixels into raw features: which way its creases
// or veins run, around each point of a grid that can be laid in any pose. It
// holds nothing fitted, so the models and the programs that fit them share it.
//
// Any change here moves their feature spaces: refit, and give them new versions.
package crease

import (
	"math"
	"slices"
	"sync"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
)

// Side is the width and height, in pixels, at which palms are examined.
// Every length in this package is in these pixels.
const Side = 64

const (
	lineWays  = 8 // directions of dark lines
	grainWays = 4 // directions of fine grain, dark or light
	// Channels is how many features each point has.
	Channels = lineWays + grainWays
)

// These and the filters' sizes were chosen on the two thirds of the Tongji and
// IITD people that the fit uses.
const (
	blackOffset = 16  // grey levels added before the logarithm, to calm noise in shadow
	sharpness   = 2.5 // how strongly the best direction suppresses the rest
	quietFloor  = 0.5 // of the median energy: keeps smooth skin from being amplified
	energyBlur  = 1.2 // the reach of contrast normalisation
)

// A bank is a set of filters whose directions compete.
type bank struct {
	filters  []vec.Matrix
	unsigned bool
	weight   float32
}

// A Wave sizes a Gabor filter: its envelope's deviations, and its wavelength.
type Wave struct{ Across, Along, Length float64 }

// A Style says which lines to look for.
type Style struct {
	banks   []bank
	pooling []float32
}

// NewStyle takes a wave for dark lines, and a second one that counts for weight
// beside it. As grain, that one answers to light lines too. pooling is how far a
// line may stray and still count.
func NewStyle(lines, second Wave, grain bool, weight float32, pooling float64) *Style {
	return &Style{
		banks:   []bank{{gabors(lineWays, lines), false, 1}, {gabors(grainWays, second), grain, weight}},
		pooling: picture.Gaussian(pooling),
	}
}

// Skin is the style of creases in visible light.
var Skin = sync.OnceValue(func() *Style { return NewStyle(Wave{1, 2.6, 4.2}, Wave{1, 2.2, 3.3}, true, 0.6, 2) })

// gabors returns even Gabor filters that answer to dark lines and not to flat light.
func gabors(ways int, wave Wave) []vec.Matrix {
	across, along, wavelength := wave.Across, wave.Along, wave.Length
	radius := int(2.5 * along)
	filters := make([]vec.Matrix, ways)
	for way := range filters {
		sin, cos := math.Sincos(math.Pi * float64(way) / float64(ways))
		filter := vec.NewMatrix(2*radius+1, 2*radius+1)
		envelope := make([]float32, len(filter.Data))
		var sum, envelopeSum float32
		for i := range envelope {
			x, y := float64(i%filter.Cols-radius), float64(i/filter.Cols-radius)
			u, v := x*cos+y*sin, y*cos-x*sin
			// The faint outskirts stay zero, which saves half of the work.
			if distance := math.Hypot(u/across, v/along); distance < 3.1 {
				envelope[i] = float32(math.Exp(-distance * distance / 2))
				filter.Data[i] = -envelope[i] * float32(math.Cos(2*math.Pi*u/wavelength))
			}
			sum += filter.Data[i]
			envelopeSum += envelope[i]
		}
		vec.AddScaled(filter.Data, -sum/envelopeSum, envelope)
		vec.Normalize(filter.Data)
		filters[way] = filter
	}
	return filters
}

type plane [Side * Side]float32

func (p *plane) matrix() vec.Matrix { return vec.Matrix{Rows: Side, Cols: Side, Data: p[:]} }

// A Field holds the crease directions at every pixel of one palm. The zero
// value is ready for Set. It is as secret as the image: its owner wipes it.
type Field struct {
	// The extra pixel stays zero, and stands for all that is outside the image.
	pixels [Side*Side + 1][Channels]float32

	light, energy, spare plane
	answers              [lineWays]plane
	filter               picture.Filter
}

// Wipe erases the field.
func (f *Field) Wipe() {
	f.filter.Wipe()
	*f = Field{filter: f.filter}
}

// Set examines a palm of Side by Side grey levels from 0 to 255.
func (f *Field) Set(grey vec.Matrix, style *Style) {
	// The logarithm turns uneven light into an offset, which the filters ignore.
	for i, level := range grey.Data {
		f.light[i] = float32(math.Log(float64(level + blackOffset)))
	}
	channel := 0
	for _, b := range style.banks {
		answers := f.answers[:len(b.filters)]
		for way, filter := range b.filters {
			f.filter.Apply(answers[way].matrix(), f.light.matrix(), filter)
		}
		f.compete(answers, b)
		for way := range answers {
			f.filter.Blur(f.spare.matrix(), answers[way].matrix(), style.pooling)
			for i := range f.spare {
				f.pixels[i][channel] = f.spare[i]
			}
			channel++
		}
	}
}

// compete replaces each pixel's answers by their softmax, less its mean. A faint
// wrinkle then counts nearly as much as the principal lines that all palms share.
func (f *Field) compete(answers []plane, b bank) {
	share := 1 / float32(len(answers))
	clear(f.energy[:])
	for way := range answers {
		for i, a := range &answers[way] {
			f.energy[i] += share * a * a
		}
	}
	f.filter.Blur(f.energy.matrix(), f.energy.matrix(), picture.Gaussian(energyBlur))
	// The constant is far below a grey level, and far above rounding error.
	floor := quietFloor*f.medianEnergy() + 1e-7

	gain, total := &f.energy, &f.spare
	for i, energy := range gain {
		gain[i] = sharpness / float32(math.Sqrt(float64(energy+floor)))
	}
	clear(total[:])
	for way := range answers {
		answer := &answers[way]
		for i, a := range answer {
			if b.unsigned {
				a = math.Float32frombits(math.Float32bits(a) &^ (1 << 31))
			}
			answer[i] = roughExp(a * gain[i])
			total[i] += answer[i]
		}
	}
	for way := range answers {
		answer := &answers[way]
		for i, a := range answer {
			answer[i] = b.weight * (a/total[i] - share)
		}
	}
}

// medianEnergy looks at a ninth of the pixels, which is enough after the blur.
func (f *Field) medianEnergy() float32 {
	some := f.spare[:0]
	for y := 0; y < Side; y += 3 {
		for x := 0; x < Side; x += 3 {
			some = append(some, f.energy[y*Side+x])
		}
	}
	slices.Sort(some)
	return some[len(some)/2]
}

// roughExp is (1 + x/64)^64. Normalised answers stay well above -64.
func roughExp(x float32) float32 {
	y := 1 + x/64
	y *= y
	y *= y
	y *= y
	y *= y
	y *= y
	return y * y
}

// Read fills dst with the Features numbers that lie under grid.
func (f *Field) Read(dst []float32, grid *Grid) {
	for i, pixel := range grid {
		*(*[Channels]float32)(dst[i*Channels:]) = f.pixels[pixel]
	}
}
