// Command draw writes a synthetic set of any trait as DIR/<subject>/<capture>.png,
// for the demo and for training.
package main

import (
	"flag"
	"log"
	"strings"

	"keyprint/internal/synth/dataset"
)

func main() {
	log.SetFlags(0)
	var set dataset.Set
	flag.IntVar(&set.First, "first", 1, "the number of the first subject")
	flag.IntVar(&set.Subjects, "subjects", 2, "how many subjects")
	flag.IntVar(&set.Captures, "captures", 8, "how many images of each")
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatalf("usage: draw [-first N] [-subjects N] [-captures N] %s DIR", strings.Join(dataset.Traits(), "|"))
	}
	set.Trait = flag.Arg(0)
	if err := set.Draw(flag.Arg(1)); err != nil {
		log.Fatal("draw: ", err)
	}
}
