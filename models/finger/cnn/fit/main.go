// Fit calibrates the scheme cnn-bch, and measures it as its paper did.
//
//	go run ./models/finger/cnn/fit tail DATA          writes tail.go, from the folders DATA/finger-*
//	go run ./models/finger/cnn/fit paper DIR NETWORK  measures a network at each code's full radius
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"keyprint/internal/eval"
	"keyprint/internal/pipeline"
	"keyprint/models"
	"keyprint/models/finger/cnn"
	"keyprint/models/internal/trial"
	"keyprint/models/onnx"
	"keyprint/protect/bch"
	"keyprint/protect/commit"
)

var source = onnx.Source{Runtime: "bin/libonnxruntime.so"}

func main() {
	err := errors.New("usage: fit tail DATA, or fit paper DIR NETWORK")
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "tail":
		err = fitTail(args[1])
	case len(args) == 3 && args[0] == "paper":
		err = paper(args[1], args[2])
	}
	trial.Exit(err)
}

// uncalibrated accepts whatever decodes.
type uncalibrated struct {
	*cnn.Model
	radius int
}

func (u uncalibrated) Card() models.Card {
	card := u.Model.Card()
	card.Tail = models.Tail{Score: float64(commit.Agreement(u.radius))}
	return card
}

func paper(dir, path string) error {
	network, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	model, err := cnn.Load(source, network)
	if err != nil {
		return err
	}
	defer func() { _ = model.Close() }() // it only frees memory
	for _, scheme := range []commit.Scheme{commit.Short, commit.Long} {
		code, err := bch.New(commit.Length, int(scheme))
		if err != nil {
			return err
		}
		trait := &pipeline.Trait{Name: pipeline.Finger, Model: uncalibrated{model, code.T()}, SchemeName: code.String(), Scheme: scheme}
		r, err := eval.Run(context.Background(), eval.Options{Trait: trait, Dir: dir, Enroll: eval.DefaultEnroll})
		if err != nil {
			return err
		}
		fmt.Printf("%v: %d of %d falsely rejected, %d of %d falsely accepted, EER %.2f%%\n", code, r.FalseRejects, r.Genuine, r.FalseAccepts, r.Impostor, 100*r.EER)
	}
	return nil
}
