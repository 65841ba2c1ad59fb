// Command palms writes synthetic palms as DIR/<subject>/<capture>.png, for the demo.
package main

import (
	"flag"
	"log"

	"keyprint/internal/synth/dataset"
)

func main() {
	subjects := flag.Int("subjects", 2, "how many palms")
	captures := flag.Int("captures", 8, "how many images of each")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: palms [-subjects N] [-captures N] DIR")
	}
	if err := dataset.Palms(flag.Arg(0), *subjects, *captures); err != nil {
		log.Fatal(err)
	}
}
