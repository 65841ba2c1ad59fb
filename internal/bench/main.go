// Command bench times keyprint through PAM, D-Bus and the command line, beside
// its peers. It uses real images where the shared folder has them.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	trials = flag.Int("n", 100, "trials for each row; slow rows get a fifth")
	shared = flag.String("shared", "../shared", "the `folder` of real images and models")
	only   = flag.String("only", "", "run only the sections whose title has this `text`")
)

// A section prints rows under one title.
type section struct {
	title string
	run   func(ctx context.Context) error
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "keyprint-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if *shared, err = filepath.Abs(*shared); err != nil {
		return err
	}
	sections, err := palmSections(scratch)
	if err != nil {
		return err
	}
	faces, err := faceSections(scratch)
	if err != nil {
		return err
	}
	fingers, err := fingerSections()
	if err != nil {
		return err
	}
	for _, s := range slices.Concat(sections, fingers, faces) {
		if !strings.Contains(s.title, *only) {
			continue
		}
		fmt.Printf("\n%-62s %7s %7s %7s\n", s.title, "median", "p99", "trials")
		if err := s.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", s.title, err)
		}
	}
	return nil
}

// row times n trials. Only try is on the clock, and it must give the wanted verdict.
func row(name string, n int, want bool, prepare func(trial int) error, try func() (bool, error)) error {
	times := make([]time.Duration, n)
	for i := range times {
		if err := prepare(i); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		start := time.Now()
		matched, err := try()
		times[i] = time.Since(start)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if matched != want {
			return fmt.Errorf("%s: trial %d gave the other verdict", name, i)
		}
	}
	report(name, times)
	return nil
}

func report(name string, times []time.Duration) {
	n := len(times)
	slices.Sort(times)
	ms := func(quantile float64) float64 { return times[int(quantile*float64(n-1)+0.5)].Seconds() * 1000 }
	fmt.Printf("  %-60s %7.1f %7.1f %7d\n", name+", ms", ms(0.5), ms(0.99), n)
}

func nothing(int) error { return nil }

func skip(needs string) func(context.Context) error {
	return func(context.Context) error {
		_, err := fmt.Println("  SKIPPED: it needs " + needs)
		return err
	}
}

func few() int { return max(*trials/5, 1) }

// glob lists files of the shared folder.
func glob(pattern string) []string {
	files, _ := filepath.Glob(filepath.Join(*shared, pattern)) // the patterns are well formed
	return files
}
