// Command bench times keyprint through PAM, D-Bus and the command line, beside
// its peers. It uses real images where the shared folder has them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

var (
	trials = flag.Int("n", 100, "trials for PAM's main rows; others get a fifth, and slow ones a twentieth")
	shared = flag.String("shared", "../shared", "the `folder` of real images and models")
	only   = flag.String("only", "", "run only the sections whose title matches this `regexp`")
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
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "keyprint-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if *shared, err = filepath.Abs(*shared); err != nil {
		return err
	}
	sections, err := traitSections(scratch)
	if err != nil {
		return err
	}
	fingers, err := fingerSections()
	if err != nil {
		return err
	}
	var failed error
	for _, s := range slices.Concat(sections, fingers) {
		if !wanted.MatchString(s.title) {
			continue
		}
		fmt.Printf("\n%-62s %7s %7s %7s\n", s.title, "median", "p99", "trials")
		if err := s.run(ctx); err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w", s.title, err))
		}
	}
	return failed
}

// A timed row has that many trials, which must give the wanted verdict. Its target is in milliseconds, or zero.
type timed struct {
	name   string
	n      int
	want   bool
	target float64
}

func row(name string, n int, want bool, prepare func(trial int) error, try func() (bool, error)) error {
	return timed{name, n, want, 0}.row(prepare, try)
}

// row puts only try on the clock.
func (t timed) row(prepare func(trial int) error, try func() (bool, error)) error {
	name, want, times := t.name, t.want, make([]time.Duration, t.n)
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
	report(name, times, t.target)
	return nil
}

func report(name string, times []time.Duration, target float64) {
	n := len(times)
	slices.Sort(times)
	ms := func(quantile float64) float64 { return times[int(quantile*float64(n-1)+0.5)].Seconds() * 1000 }
	remark := ""
	if target > 0 {
		remark = fmt.Sprintf("  target %g: %s", target, map[bool]string{true: "met", false: "MISSED"}[ms(0.5) <= target])
	}
	if ms(0.99) > 2*ms(0.5) {
		remark += "  UNEVEN: over twice the median"
	}
	fmt.Printf("  %-60s %7.1f %7.1f %7d%s\n", name+", ms", ms(0.5), ms(0.99), n, remark)
}

func nothing(int) error { return nil }

func skip(needs string) func(context.Context) error {
	return func(context.Context) error {
		_, err := fmt.Println("  SKIPPED: it needs " + needs)
		return err
	}
}

func few() int { return max(*trials/5, 1) }

func fewest() int { return max(*trials/20, 1) }

// glob lists files of the shared folder.
func glob(pattern string) []string {
	files, _ := filepath.Glob(filepath.Join(*shared, pattern)) // the patterns are well formed
	return files
}
