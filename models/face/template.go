package face

import (
	"errors"
	"fmt"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
)

// samePerson is the least mean cosine between two groups of one person's
// samples. It is three deviations of strangers' scores, and well below the
// threshold because single samples are noisier than a template.
const samePerson = 0.28

var errNotOnePerson = &models.Hint{Code: "inconsistent", Text: "the samples do not show one person: stay alone in front of the camera"}

// Template leaves out one sample that is unlike the others. More than that is
// an error, so that no template opens to two people.
func (m *model) Template(samples []*models.Sample) ([]float32, error) {
	if len(samples) == 0 {
		return nil, errors.New("a face template needs samples")
	}
	var rows [][]float32
	for i, s := range samples {
		if s == nil || s.Candidates.Rows == 0 || s.Candidates.Cols != m.whitening.Weights.Rows {
			return nil, fmt.Errorf("sample %d is not from the face model", i+1)
		}
		rows = append(rows, s.Candidates.Row(0))
	}
	group := largestGroup(rows)
	if len(group) < len(rows)-1 || 2*len(group) <= len(rows) {
		return nil, errNotOnePerson
	}
	return direction(group), nil
}

// largestGroup joins the two most alike groups of samples, again and again,
// until the mean cosine between any two groups is below samePerson.
func largestGroup(rows [][]float32) [][]float32 {
	groups := make([][][]float32, len(rows))
	for i, row := range rows {
		groups[i] = [][]float32{row}
	}
	largest := groups[0]
	for {
		into, from, best := -1, -1, float32(samePerson)
		for i := range groups {
			for j := range i {
				if cosine := meanCosine(groups[i], groups[j]); cosine >= best {
					into, from, best = j, i, cosine
				}
			}
		}
		if into < 0 {
			return largest
		}
		if groups[into] = append(groups[into], groups[from]...); len(groups[into]) > len(largest) {
			largest = groups[into]
		}
		groups = slices.Delete(groups, from, from+1)
	}
}

func meanCosine(a, b [][]float32) float32 {
	var sum float32
	for _, u := range a {
		for _, v := range b {
			sum += vec.Dot(u, v)
		}
	}
	return sum / float32(len(a)*len(b))
}

func direction(rows [][]float32) []float32 {
	sum := make([]float32, len(rows[0]))
	for _, row := range rows {
		vec.AddScaled(sum, 1, row)
	}
	vec.Normalize(sum)
	return sum
}
