package iris

import (
	"errors"
	"fmt"
	"slices"

	"keyprint/internal/vec"
	"keyprint/models"
)

// sameEye is the cosine from which a sample joins the mean of others. It is
// below the threshold because single samples are noisier than a template.
const sameEye = 0.19

var errNotOneEye = &models.Hint{Code: "inconsistent", Text: "the samples do not show one iris: use the same eye throughout and open it wide"}

// Template turns the samples to agree, and averages them. What a sample hides
// adds nothing, so each part counts by how many showed it. It leaves out one
// sample that is unlike the rest. More than that is an error.
func (*model) Template(samples []*models.Sample) ([]float32, error) {
	if len(samples) == 0 {
		return nil, errors.New("an iris template needs samples")
	}
	for i, s := range samples {
		if s == nil || s.Candidates.Rows == 0 || s.Candidates.Cols != samples[0].Candidates.Cols {
			return nil, fmt.Errorf("sample %d is not from the iris model", i+1)
		}
	}
	var best []float32
	most := 0
	for first := range samples {
		sum, count := gather(samples, first)
		if count > most || count == most && vec.Dot(sum, sum) > vec.Dot(best, best) {
			best, sum, most = sum, best, count
		}
		clear(sum)
	}
	if most < len(samples)-1 || 2*most <= len(samples) {
		clear(best)
		return nil, errNotOneEye
	}
	vec.Normalize(best)
	return best, nil
}

// gather starts from one sample as it stood, and adds the nearest of the others while any is near enough.
func gather(samples []*models.Sample, first int) (sum []float32, count int) {
	sum = slices.Clone(samples[first].Candidates.Row(0))
	rest := slices.Delete(slices.Clone(samples), first, first+1)
	for len(rest) > 0 {
		next, turn, nearest := 0, 0, float32(0)
		for i, s := range rest {
			if row, product := s.Candidates.Nearest(sum); product > nearest {
				next, turn, nearest = i, row, product
			}
		}
		if nearest*nearest < sameEye*sameEye*vec.Dot(sum, sum) {
			break
		}
		vec.AddScaled(sum, 1, rest[next].Candidates.Row(turn))
		rest = slices.Delete(rest, next, next+1)
	}
	return sum, len(samples) - len(rest)
}
