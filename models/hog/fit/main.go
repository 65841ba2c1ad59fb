// Fit rebuilds what chaos-hog ships, in this order: the codebook, the
// maps' rates and the tails. The first two need new versions of the cards.
// DATA holds palm-tongji, palm-iitd and vein-polyu.
package main

import (
	"errors"

	"keyprint/models/hog"
	"keyprint/models/internal/trial"
	"keyprint/protect/chaos"
)

func main() {
	trial.Main("go run ./models/hog/fit codebook|rates|tails DATA", map[string]func(string) error{
		"codebook": withPalms(fitCodebook), "rates": withPalms(fitRates), "tails": fitTails,
	})
}

func withPalms(step func([]trial.Palm) error) func(string) error {
	return func(data string) error {
		palms, err := trial.Read(data+"/palm-tongji", trial.ForStatistics)
		if err != nil {
			return err
		}
		return step(palms)
	}
}

func scheme(rates *[chaos.Projections]float64, parts int, product bool) chaos.Scheme {
	return chaos.Scheme{Codebook: hog.Codebook, Rates: rates, Blocks: hog.Blocks, Parts: parts, Product: product}
}

func fitTails(data string) error {
	sets, err := trial.ReadSets(data)
	if err != nil {
		return err
	}
	tails, single := trial.Tails{}, scheme(&chaos.Tuned, 1, false)
	cropped, whole := hog.Palm(true), hog.Palm(false)
	err = errors.Join(
		tails.Cover(cropped, single, sets.Tongji), tails.Cover(cropped, single, sets.IITD),
		tails.Cover(whole, single, sets.PolyU), tails.Cover(hog.Vein(), single, sets.PolyU),
	)
	tails.Widen(whole, cropped)
	for _, product := range []bool{false, true} {
		// Paired sets hide how a hand's creases and veins go together. The worst
		// case is two views that tell the same, so a pair keeps its parts' tails.
		for _, palm := range []hog.Model{cropped, whole} {
			tails.Widen(hog.Pair{Palm: palm, Product: product}, palm)
			tails.Widen(hog.Pair{Palm: palm, Product: product}, hog.Vein())
		}
	}
	if err != nil {
		return err
	}
	return tails.Write("hog")
}
