// Fit rebuilds the face model's statistics, and measures the result.
//
//	go run ./models/face/fit -models MODELS [-measure] DATA
//
// DATA holds the folders face-lfw and face-nuaa-live. LFW's people are dealt
// into three parts: one fits the whitening, one fits the impostor tail, and one
// is only measured. Half of NUAA's guide the whitening, and half are measured.
// New whitening is a new feature space, and needs a new card version.
package main

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"

	"keyprint/models/face"
	"keyprint/models/internal/trial"
	"keyprint/models/onnx"
)

func main() {
	var source onnx.Source
	flag.StringVar(&source.Dir, "models", "", "the `folder` of model files")
	flag.StringVar(&source.Runtime, "runtime", "bin/libonnxruntime.so", "the `path` of ONNX Runtime")
	measureOnly := flag.Bool("measure", false, "write nothing, and measure the shipped model")
	flag.Parse()
	trial.Exit(run(flag.Args(), source, !*measureOnly))
}

func run(args []string, source onnx.Source, refit bool) error {
	if len(args) != 1 || source.Dir == "" {
		return errors.New("name the model files with -models, and then the folder that holds face-lfw and face-nuaa-live")
	}
	lfw := filepath.Join(args[0], "face-lfw")
	if refit {
		whitening, err := fitWhitening(source, args[0])
		if err != nil {
			return err
		}
		if err := os.WriteFile("models/face/whitening.bin", whitening.Pack(), 0o644); err != nil {
			return err
		}
	}
	packed, err := os.ReadFile("models/face/whitening.bin")
	if err != nil {
		return err
	}
	model, err := face.OpenWithWhitening(source, packed)
	if err != nil {
		return err
	}
	defer model.(io.Closer).Close()
	tail := model.Card().Tail
	if refit {
		if tail, err = fitTail(model, lfw); err != nil {
			return err
		}
		if err := writeTail(tail); err != nil {
			return err
		}
	}
	return report(model, args[0], tail.Threshold(1))
}
