// Package fusion treats traits that are enrolled together as one. It hands each
// sensor's frame to its own model, and adds up what their scores are worth. The
// scheme joins their vectors.
package fusion

import (
	"cmp"
	"errors"
	"image"
	"math"
	"strings"
	"sync"

	"keyprint/models"
	"keyprint/sensors"
)

const (
	messageBits = 64
	// unit is the score of each factor of e by which strangers thin out.
	unit = 0.01
)

// A Model is its traits' models, in the order of a frame's sensors.Views.
type Model []models.Extractor

// Parts is a sample's Detail: each trait's own sample, or nil if its view showed none.
type Parts []*models.Sample

// Wipe erases them.
func (ps Parts) Wipe() {
	for _, p := range ps {
		if p != nil {
			p.Wipe()
		}
	}
}

// Card implements models.Extractor.
func (m Model) Card() models.Card {
	card := models.Card{MessageBits: messageBits, Tail: tail(len(m))}
	var versions []string
	for _, part := range m {
		own := part.Card()
		versions = append(versions, own.Version)
		card.MinSamples, card.Samples = max(card.MinSamples, own.MinSamples), max(card.Samples, own.Samples)
	}
	card.Version = strings.Join(versions, ",")
	return card
}

// tail follows Fisher's method: for independent traits, the sum of n unit
// exponentials, whose survival is e^-x times the first n terms of e^x.
func tail(n int) models.Tail {
	sum, hazard := 0.0, 1.0
	for range 20 {
		series, term := 1.0, 1.0
		for i := 1; i < n; i++ {
			term *= sum / float64(i)
			series += term
		}
		sum, hazard = math.Log(series/models.FAR), term/series
	}
	return models.Tail{Score: unit * sum, Scale: unit / hazard}
}

// Score adds up how rarely strangers reach each trait's score. A trait's fitted
// tail, followed back to lower scores, overstates how often they do.
func (m Model) Score(scores []float32) float32 {
	var sum float64
	for i, part := range m {
		own := part.Card().Tail
		sum += max((float64(scores[i])-own.Score)/own.Scale-math.Log(models.FAR), 0)
	}
	return float32(min(unit*sum, 1))
}

var errNoView = &models.Hint{Code: "no-view", Text: "one of the sensors gave no picture"}

// Extract needs only one of the traits to be in view. The sample's Lacks says what else is not.
func (m Model) Extract(frame image.Image) (*models.Sample, error) {
	views, ok := frame.(sensors.Views)
	if !ok || len(views) != len(m) {
		return nil, errors.New("traits that are enrolled together need a picture of each")
	}
	parts, errs := make(Parts, len(m)), make([]error, len(m))
	var group sync.WaitGroup
	for i, view := range views {
		if errs[i] = errNoView; view.Image != nil {
			group.Go(func() { parts[i], errs[i] = models.Extract(m[i], view.Image, view.DPI) })
		}
	}
	group.Wait()
	sample, found := &models.Sample{Detail: parts}, false
	for i, err := range errs {
		hint, isHint := errors.AsType[*models.Hint](err)
		switch {
		case err == nil:
			found, sample.Liveness = true, max(sample.Liveness, parts[i].Liveness)
		case !isHint:
			parts.Wipe()
			return nil, err
		}
		sample.Lacks = cmp.Or(sample.Lacks, hint)
	}
	if !found {
		return nil, sample.Lacks
	}
	return sample, nil
}
