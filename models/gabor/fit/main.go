// Fit rebuilds the Gabor model's tails, which are all that is fitted.
// DATA holds palm-tongji, palm-iitd and vein-polyu.
package main

import (
	"errors"

	"keyprint/models/gabor"
	"keyprint/models/internal/trial"
	"keyprint/protect/lsh"
)

func main() {
	trial.Main("go run ./models/gabor/fit tails DATA", map[string]func(string) error{"tails": fitTails})
}

func fitTails(data string) error {
	sets, err := trial.ReadSets(data)
	if err != nil {
		return err
	}
	tails := trial.Tails{}
	for _, remap := range []gabor.Remap{gabor.Normal, gabor.Lognormal, gabor.Exponential} {
		cropped, whole := gabor.Model{Remap: remap}, gabor.Model{Remap: remap, Whole: true}
		if err := errors.Join(
			tails.Cover(cropped, lsh.Scheme{}, sets.Tongji),
			tails.Cover(cropped, lsh.Scheme{}, sets.IITD),
			tails.Cover(whole, lsh.Scheme{}, sets.PolyU),
		); err != nil {
			return err
		}
		tails.Widen(whole, cropped)
	}
	return tails.Write("gabor")
}
