// Package poses makes one template of samples whose candidates are a palm's
// poses, the central one first. It knows nothing of what the vectors describe.
package poses

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
)

// blend is the loss of cosine at which a pose weighs 1/e of the best one.
// Blending lands between the search's poses, and tolerates a little more warp.
const blend = 0.06

var errNotOnePalm = &models.Hint{Code: "inconsistent", Text: "the samples do not show one palm: use the same hand throughout and hold it still"}

// Template aligns and averages samples, of which two show one palm if their cosine
// reaches same. It leaves out one that resembles none of the others. More than
// that is an error, so that no template opens to two people.
func Template(samples []*models.Sample, same float32) ([]float32, error) {
	if len(samples) == 0 {
		return nil, errors.New("a template needs samples")
	}
	for i, s := range samples {
		if s == nil || s.Candidates.Rows == 0 || s.Candidates.Cols != samples[0].Candidates.Cols {
			return nil, fmt.Errorf("sample %d is not from this model", i+1)
		}
	}
	group := largestGroup(samples, same)
	if len(group) < len(samples)-1 || 2*len(group) <= len(samples) {
		return nil, errNotOnePalm
	}
	anchor := consensus(group)
	defer clear(anchor)
	template, blended := make([]float32, len(anchor)), make([]float32, len(anchor))
	defer clear(blended)
	for _, candidates := range group {
		clear(blended)
		for i := range candidates.Rows {
			pose := candidates.Row(i)
			vec.AddScaled(blended, float32(math.Exp(float64(vec.Dot(anchor, pose)-1)/blend)), pose)
		}
		vec.Normalize(blended)
		vec.AddScaled(template, 1, blended)
	}
	vec.Normalize(template)
	return template, nil
}

// largestGroup returns the candidates of the most samples that are linked by resemblance.
func largestGroup(samples []*models.Sample, same float32) []vec.Matrix {
	var largest []vec.Matrix
	for rest := slices.Clone(samples); len(rest) > len(largest); {
		group := []vec.Matrix{rest[0].Candidates}
		rest = rest[1:]
		for i := 0; i < len(group); i++ {
			rest = slices.DeleteFunc(rest, func(s *models.Sample) bool {
				if likeness(group[i], s.Candidates) < same {
					return false
				}
				group = append(group, s.Candidates)
				return true
			})
		}
		if len(group) > len(largest) {
			largest = group
		}
	}
	return largest
}

func likeness(a, b vec.Matrix) float32 {
	_, forth := a.Nearest(b.Row(0))
	_, back := b.Nearest(a.Row(0))
	return max(forth, back)
}

// consensus aligns the group to each member's central pose in turn, and returns
// the mean that agrees best. That also leaves the most room to search around it.
func consensus(group []vec.Matrix) []float32 {
	best, sum := make([]float32, group[0].Cols), make([]float32, group[0].Cols)
	for _, reference := range group {
		clear(sum)
		for _, candidates := range group {
			pose, _ := candidates.Nearest(reference.Row(0))
			vec.AddScaled(sum, 1, candidates.Row(pose))
		}
		if vec.Dot(sum, sum) > vec.Dot(best, best) {
			best, sum = sum, best
		}
	}
	clear(sum)
	vec.Normalize(best)
	return best
}
