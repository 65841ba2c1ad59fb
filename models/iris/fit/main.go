// Fit rebuilds the iris model's whitening and tail, and measures the result.
//
//	go run ./models/iris/fit [-tail] DATA
//
// DATA holds the folders iris-mmu1 and iris-mmu2. The whitening sees only people
// with odd numbers, and the tail covers both halves. New whitening is a new
// feature space, and needs a new card version.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"

	"keyprint/models"
	"keyprint/models/internal/trial"
	"keyprint/models/iris"
)

func main() {
	tailOnly := flag.Bool("tail", false, "keep the whitening, and fit only the tail")
	if flag.Parse(); flag.NArg() != 1 {
		trial.Exit(errors.New("name the folder that holds iris-mmu1 and iris-mmu2"))
	}
	trial.Exit(run(flag.Arg(0), *tailOnly))
}

func run(data string, tailOnly bool) error {
	fitted, unseen, err := readSets(data)
	if err != nil {
		return err
	}
	model := iris.New()
	if !tailOnly {
		whitening, err := fitWhitening(fitted)
		if err != nil {
			return err
		}
		packed := whitening.Pack()
		if err := os.WriteFile("models/iris/whitening.bin", packed, 0o644); err != nil {
			return err
		}
		model = iris.WithWhitening(packed)
	}
	var worst models.Tail
	for _, s := range append(fitted, unseen...) {
		tail, err := measure(model, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		worst = trial.Worse(worst, tail)
	}
	return trial.WriteTails("iris", `// tail is the highest of those fitted to each half of the two MMU sets.
var tail = models.Tail{Score: %.3f, Scale: %.4f}
`, math.Ceil(1e3*worst.Score)/1e3, worst.Scale)
}
