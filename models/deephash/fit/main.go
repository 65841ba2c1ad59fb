// Fit rebuilds the deep-hash models' impostor tails.
//
//	go run ./models/deephash/fit MODELS DATA
//
// DATA holds the folders face-lfw and iris-mmu2. It pairs MMU2's eyes with those
// of LFW's people whom an evaluation with iris-mmu1 leaves out. It also counts
// how often one trait opens an enrolment beside a stranger's other trait.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"keyprint/internal/fit"
	"keyprint/internal/pipeline"
	"keyprint/models"
	"keyprint/models/internal/trial"
	"keyprint/models/onnx"
	"keyprint/sensors"
)

// rarer moves each tail out by this factor, which is about how much more often
// than the fit expects one pair of look-alikes reached its score.
const rarer = 4

func main() {
	if len(os.Args) != 3 {
		trial.Exit(errors.New("name the folder of model files, and the one that holds face-lfw and iris-mmu2"))
	}
	library := &pipeline.Library{Source: onnx.Source{Dir: os.Args[1], Runtime: "bin/libonnxruntime.so"}}
	trial.Exit(run(library, os.Args[2]))
}

func run(library *pipeline.Library, data string) error {
	subjects, err := pairSubjects(data)
	if err != nil {
		return err
	}
	source := fmt.Sprintf(`// The tails were fitted on MMU2's eyes paired with a part of LFW's people, and moved out by a factor of %d.
`, rarer)
	for _, v := range [][2]string{{"deep-hash", "concatenated"}, {"deep-hash/bilinear", "bilinear"}} {
		trait, err := library.Trait("face+iris", v[0], sensors.Info{})
		if err != nil {
			return err
		}
		strangers, err := try(trait, subjects)
		if err != nil {
			return err
		}
		tail, err := fit.Tail(strangers)
		if err != nil {
			return err
		}
		fmt.Printf("%s: %d strangers reach %.3f, and FAR %g at %.3f\n", v[0], len(strangers), slices.Max(strangers), models.FAR, tail.Score)
		source += fmt.Sprintf("var %sTail = models.Tail{Score: %.3f, Scale: %.4f}\n", v[1], tail.Threshold(rarer), tail.Scale)
	}
	return trial.WriteTails("deephash", "%s", source)
}
