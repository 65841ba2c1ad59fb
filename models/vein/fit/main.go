// Fit rebuilds the vein model's statistics, from the repository's root.
//
//	go run ./models/vein/fit whitening   # from synthetic hands only
//	go run ./models/vein/fit tail DIR    # from the first half of vein-polyu
//
// New whitening is a new feature space, and needs a new card version.
package main

import (
	"errors"
	"os"

	"keyprint/models/internal/trial"
)

func main() {
	err := errors.New(`say "whitening", or "tail" and the folder of vein-polyu`)
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "whitening":
		err = fitWhitening("models/vein/whitening.bin")
	case len(args) == 2 && args[0] == "tail":
		err = fitTail(args[1])
	}
	trial.Exit(err)
}
