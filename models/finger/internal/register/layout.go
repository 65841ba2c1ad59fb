// Package register lays one print over another, allowing for skin that
// stretches. It cuts the fixed print into blocks, and asks its caller how well
// each block fits at each place, so it works the same whether the caller has
// that print or only the hints in its helper data.
package register

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// All lengths here are in a ridge.Map's cells.
const (
	sitePitch  = 3
	blockSites = 4 // each way
	blockSide  = sitePitch * blockSites
	// BlockSize is how many values describe a block: spiral and bend at each site.
	BlockSize = 2 * blockSites * blockSites
	// MaxBlocks cover 380 mm², more than a flat touch does.
	MaxBlocks = 64
	// maxSide keeps a layout within 39 mm each way.
	maxSide = 16

	flowPitch = blockSide / 2
	// flowBlur is 1 mm, or two ridges, so that a minutia hardly shows through it.
	flowBlur = 5
)

// A Layout says where a print's blocks are, and roughly how its ridges flow.
// It holds nothing of the blocks' values.
type Layout struct {
	w, h   int // in blocks
	coded  []byte
	flow   *ridge.Map // a cell for each flowPitch
	blocks []block
}

type block struct {
	x, y   int // its first cell
	centre complex64
	across [blockSites * blockSites]complex64
	// grain is the block's class in the whitening.
	grain int
}

// Blocks is how many blocks the layout has.
func (l *Layout) Blocks() int { return len(l.blocks) }

// Bytes returns the stored form, which docs/finger.md specifies.
func (l *Layout) Bytes() []byte { return l.coded }

// Wipe erases the layout.
func (l *Layout) Wipe() {
	clear(l.coded)
	clear(l.blocks)
	l.flow.Wipe()
}

// cut lays blocks over the clearest part of a print. It returns them, and where
// the layout's first cell lies in the print.
func cut(m *ridge.Map) (*Layout, complex64) {
	smooth := blurredFlow(m)
	defer smooth.Wipe()
	span := func(from, to int) (blocks, first int) {
		blocks = min(max((to-from+blockSide*2/3)/blockSide, 1), maxSide)
		return blocks, (from + to - blocks*blockSide) / 2
	}
	box := m.Bounds()
	w, left := span(box.Min.X, box.Max.X)
	h, top := span(box.Min.Y, box.Max.Y)
	coded := append(make([]byte, 0, 2+4*w*h), byte(w), byte(h))
	for i := range 4 * w * h {
		x, y := left+i%(2*w)*flowPitch, top+i/(2*w)*flowPitch
		var clarity float32
		for j := range flowPitch * flowPitch {
			clarity += ridge.Abs(m.At(ridge.Point(x+j%flowPitch, y+j/flowPitch)).Flow) / (flowPitch * flowPitch)
		}
		coded = append(coded, PackFlow(smooth.At(clamped(ridge.Point(x+flowPitch/2, y+flowPitch/2), m)).Flow, clarity))
	}
	return decode(coded), ridge.Point(left, top)
}

// blurredFlow returns a print's flow alone, with its direction smoothed.
func blurredFlow(m *ridge.Map) *ridge.Map {
	xs, ys := vec.NewMatrix(m.H, m.W), vec.NewMatrix(m.H, m.W)
	defer clear(xs.Data)
	defer clear(ys.Data)
	for i, c := range m.Cells {
		xs.Data[i], ys.Data[i] = real(c.Flow), imag(c.Flow)
	}
	var filter picture.Filter
	defer filter.Wipe()
	weights := picture.Gaussian(flowBlur)
	filter.Blur(xs, xs, weights)
	filter.Blur(ys, ys, weights)
	smooth := ridge.NewMap(m.W, m.H)
	for i, c := range m.Cells {
		smooth.Cells[i].Flow = ridge.Scale(ridge.Unit(complex(xs.Data[i], ys.Data[i])), ridge.Abs(c.Flow)+1e-6)
	}
	return smooth
}

// PackFlow rounds a flow to six bits of direction and two of clarity.
func PackFlow(flow complex64, clarity float32) byte {
	level := byte(min(clarity, 1)*3 + 0.5)
	if level == 0 {
		return 0
	}
	return level<<6 | byte(int(ridge.Angle(flow)/(2*math.Pi)*64+64.5)%64)
}

// UnpackFlow undoes PackFlow.
func UnpackFlow(b byte) complex64 {
	return ridge.Scale(ridge.Turn(float64(b&63)*2*math.Pi/64), float32(b>>6)/3)
}

// Parse reads a layout from the start of data, and returns what follows it.
func Parse(data []byte) (*Layout, []byte, error) {
	if len(data) < 2 || data[0]-1 >= maxSide || data[1]-1 >= maxSide || len(data) < 2+4*int(data[0])*int(data[1]) {
		return nil, nil, errors.New("the alignment aid is damaged")
	}
	size := 2 + 4*int(data[0])*int(data[1])
	return decode(slices.Clone(data[:size])), data[size:], nil
}

func decode(coded []byte) *Layout {
	l := &Layout{w: int(coded[0]), h: int(coded[1]), coded: coded}
	l.flow = ridge.NewMap(2*l.w, 2*l.h)
	levels := make([]int, l.w*l.h)
	for i, b := range coded[2:] {
		l.flow.Cells[i].Flow = UnpackFlow(b)
		levels[i/l.flow.W/2*l.w+i%l.flow.W/2] += int(b >> 6)
	}
	var chosen []int
	for i, level := range levels {
		if level >= 4 { // a third of the block is clear
			chosen = append(chosen, i)
		}
	}
	offCentre := func(i int) int {
		x, y := 2*(i%l.w)+1-l.w, 2*(i/l.w)+1-l.h
		return x*x + y*y
	}
	slices.SortStableFunc(chosen, func(a, b int) int { return cmp.Or(levels[b]-levels[a], offCentre(a)-offCentre(b)) })
	chosen = chosen[:min(len(chosen), MaxBlocks)]
	slices.Sort(chosen)
	l.blocks = make([]block, len(chosen))
	for n, i := range chosen {
		b := &l.blocks[n]
		b.x, b.y = i%l.w*blockSide, i/l.w*blockSide
		b.centre = ridge.Point(b.x, b.y) + complex(blockSide-1, blockSide-1)/2
		var flow complex64
		for s := range b.across {
			b.across[s] = ridge.Unit(l.flowAt(ridge.Point(b.site(s))))
			flow += ridge.Scale(b.across[s], 1/float32(len(b.across)))
		}
		b.grain = grainOf(flow)
		for s := range b.across {
			if b.across[s] = ridge.Across(b.across[s]); ridge.Dot(b.across[s], ridge.Across(flow)) < 0 {
				b.across[s] = -b.across[s]
			}
		}
	}
	return l
}

func (b *block) site(s int) (x, y int) {
	return b.x + sitePitch/2 + s%blockSites*sitePitch, b.y + sitePitch/2 + s/blockSites*sitePitch
}

func (l *Layout) flowAt(p complex64) complex64 {
	return l.flow.At(clamped(ridge.Scale(p, 1.0/flowPitch)-(0.5+0.5i), l.flow)).Flow
}

// clamped moves a point to the nearest at which a map can be interpolated.
func clamped(p complex64, m *ridge.Map) complex64 {
	return complex(min(max(real(p), 0), float32(m.W)-1.001), min(max(imag(p), 0), float32(m.H)-1.001))
}
