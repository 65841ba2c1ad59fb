// Leak measures what unsealed helper data of the default scheme is worth, for
// docs/threat-model.md. It makes records of the research sets in DATA, and
// analyses each with statistics of the other people. It reads no stored record.
//
//	go run ./internal/leak [-records N] [-bits N] DATA [TRAIT...]
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/models/onnx"
	"keyprint/sensors"
)

func main() {
	records := flag.Int("records", 30, "analyse this `many` records of each set")
	bits := flag.Int("bits", 0, "hide a message of this `length`, not the model's")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() == 0 {
		log.Fatal("usage: leak [-records N] [-bits N] DATA [TRAIT...]")
	}
	for _, trait := range flag.Args()[1:] {
		if _, err := pipeline.SensorKinds(trait); err != nil {
			log.Fatal(err)
		}
	}
	library := &pipeline.Library{Source: onnx.Source{Dir: layout.Models()}}
	for _, set := range sets {
		if flag.NArg() == 1 || slices.Contains(flag.Args()[1:], set.trait) {
			if err := measure(library, set, flag.Arg(0), *records, *bits); err != nil {
				log.Fatal(err)
			}
		}
	}
}

func measure(library *pipeline.Library, set set, data string, records, bits int) error {
	trait, err := library.Trait(set.trait, pipeline.DefaultScheme, sensors.Info{Cropped: true})
	if err != nil {
		return err
	}
	trait.MessageBits = bits
	source := rand.NewChaCha8([32]byte{})
	s := &study{trait: trait, bytes: source, rng: rand.New(source), table: table{}}
	if s.subjects, err = set.read(data, trait); err != nil {
		return err
	}
	if err := s.run(records); err != nil {
		return err
	}
	fmt.Printf("%s, %d subjects\n", set.folders, len(s.subjects))
	s.print()
	return nil
}

// cheap is a tenth of 1/FAR.
const cheap = 10_000

// codewordsPerDecoding is 26 ms for a sample, over 20 ns for a codeword.
const codewordsPerDecoding = 1.3e6

// A table holds a value of each measure for each record.
type table map[string][]float64

func (t table) note(name string, value float64) { t[name] = append(t[name], value) }

func (t table) count(name string, happened bool) {
	t.note(name, map[bool]float64{true: 1}[happened])
}

func (t table) cost(name string, tries float64) {
	t.note(name, tries)
	t.count(fmt.Sprintf("%s: under %d", name, cheap), tries < cheap)
}

func (t table) timed(name string, do func()) {
	start := time.Now()
	do()
	t.note(name+": seconds", time.Since(start).Seconds())
}

func (t table) print() {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		values := slices.Sorted(slices.Values(t[name]))
		n := len(values)
		if zeros, _ := slices.BinarySearch(values, 1); !slices.ContainsFunc(values, func(v float64) bool { return v != 0 && v != 1 }) {
			fmt.Printf("  %-52s %d of %d\n", name, n-zeros, n)
		} else {
			fmt.Printf("  %-52s median %.3g, from %.3g to %.3g\n", name, values[n/2], values[0], values[n-1])
		}
	}
}
