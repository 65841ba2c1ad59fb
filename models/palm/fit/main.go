// Fit rebuilds the palm model's statistics, and measures the result.
//
//	go run ./models/palm/fit [-tail | -measure] DATA
//
// DATA holds the folders palm-tongji and palm-iitd. Their people are dealt into
// thirds: one fits the whitening, one fits the impostor tail, and one is only
// measured. New whitening is a new feature space, and needs a new card version.
package main

import (
	"errors"
	"flag"
	"os"

	"keyprint/models/internal/trial"
	"keyprint/models/palm"
)

func main() {
	tailOnly := flag.Bool("tail", false, "keep the whitening, and fit only the tail")
	measureOnly := flag.Bool("measure", false, "write nothing, and measure the shipped model")
	flag.Parse()
	trial.Exit(run(flag.Args(), !*tailOnly && !*measureOnly, !*measureOnly))
}

func run(args []string, newWhitening, newTail bool) error {
	if len(args) != 1 {
		return errors.New("name the folder that holds palm-tongji and palm-iitd")
	}
	sets, err := readSets(args[0])
	if err != nil {
		return err
	}
	model := palm.New()
	if newWhitening {
		whitening, err := fitWhitening(sets)
		if err != nil {
			return err
		}
		packed := whitening.Pack()
		if err := os.WriteFile("models/palm/whitening.bin", packed, 0o644); err != nil {
			return err
		}
		model = palm.WithWhitening(packed)
	}
	tail := model.Card().Tail
	if newTail {
		if tail, err = fitTail(model, sets); err != nil {
			return err
		}
		if err := writeTail(tail); err != nil {
			return err
		}
	}
	return report(os.Stdout, model, sets, tail.Threshold(1))
}
