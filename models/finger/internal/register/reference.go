package register

import (
	"slices"

	"keyprint/internal/vec"
	"keyprint/models/finger/internal/ridge"
)

// A Reference is a print that is known in full. Its owner calls Wipe.
type Reference struct {
	*Layout
	// Values describe the blocks, one after another.
	Values []float32

	origin   complex64 // of the layout, in the print
	minutiae *minutiae
}

// NewReference keeps nothing of m itself.
func NewReference(m *ridge.Map) *Reference {
	r := &Reference{minutiae: findMinutiae(m)}
	r.Layout, r.origin = cut(m)
	r.Values = make([]float32, r.Blocks()*BlockSize)
	r.Describe(r.Values, m, r.place(rigid(1, 0, r.origin)))
	return r
}

// Wipe erases the reference.
func (r *Reference) Wipe() {
	r.Layout.Wipe()
	r.minutiae.wipe()
	clear(r.Values)
}

// Match lays a print over the reference. It starts from the pairs of minutiae
// whose surroundings are most alike, and from the flow in case they share none.
func (r *Reference) Match(p *Probe) *Warp {
	p.finding.Do(func() { p.minutiae = findMinutiae(p.Map) })
	poses := slices.Concat(distinct(r.minutiae.pair(p.minutiae, r.origin), r.centre(), 4), r.byFlow(p, 2))
	if warps := r.refine(p.Map, poses, r.evidence); len(warps) > 0 {
		return warps[0]
	}
	return r.place(rigid(1, 0, 0))
}

// evidence counts a block for a warp where its cosine exceeds what a stranger's reaches by stretching.
func (r *Reference) evidence(block int, values vec.Matrix, support []float32) {
	const gain, stranger = 0.6, 0.35
	own := r.Values[block*BlockSize:][:BlockSize]
	energy := vec.Dot(own, own)
	for i := range support {
		row := values.Row(i)
		support[i] = gain * (vec.Dot(own, row) - stranger*ridge.Sqrt(energy*vec.Dot(row, row)))
	}
}

// likeness is the cosine of a warped print with the reference, in standard
// deviations of an unrelated white vector's.
func (r *Reference) likeness(m *ridge.Map, w *Warp) float32 {
	values := make([]float32, len(r.Values))
	defer clear(values)
	r.Describe(values, m, w)
	vec.Normalize(values)
	return vec.Dot(values, r.Values) / ridge.Sqrt(vec.Dot(r.Values, r.Values)/float32(len(values))+1e-9)
}
