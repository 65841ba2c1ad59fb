// Fit rebuilds the finger model's statistics, and measures the result.
//
//	go run ./models/finger/fit whitening|tail|measure DATA
//
// DATA holds the folders finger-*. Every other finger of each serves for
// fitting, and the rest only for measuring. Each step needs the program built
// with the results of those before it. New whitening needs a new card version.
package main

import (
	"errors"
	"os"
	"path/filepath"

	"keyprint/models/internal/trial"
)

const dir = "models/finger"

func main() {
	trial.Exit(run(os.Args[1:]))
}

func run(args []string) error {
	steps := map[string]func([]subject) error{"whitening": fitWhitening, "tail": fitTails, "measure": measure}
	if len(args) != 2 || steps[args[0]] == nil {
		return errors.New("name a step (whitening, tail or measure), and the folder that holds the finger-* sets")
	}
	all, err := readSubjects(args[1])
	if err != nil {
		return err
	}
	return steps[args[0]](all)
}

func write(name string, data []byte) error {
	return os.WriteFile(filepath.Join(dir, name), data, 0o644)
}
