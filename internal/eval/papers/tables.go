package main

import (
	"fmt"
	"strings"

	"keyprint/internal/eval"
	"keyprint/internal/pipeline"
)

// A comparison is the schemes that are measured on the same data.
type comparison struct {
	title, trait string
	sets         []string // a pattern for each trait
	enroll       int
	bits         bool
	schemes      []string
}

const ours = pipeline.DefaultScheme

var comparisons = []comparison{
	{"Tongji palms", "palm", []string{"palm-tongji"}, 5, false, []string{"gabor-lsh", "chaos-hog", ours}},
	{"PolyU veins", "vein", []string{"vein-polyu"}, 5, false, []string{"chaos-hog", ours}},
	{"Palm and vein, paired", "palm+vein", []string{"palm-tongji", "vein-polyu"}, 5, false, []string{"chaos-hog", ours}},
	{"FVC fingers", "finger", []string{"finger-fvc*"}, 5, false, []string{"cnn-bch", ours}},
	{"Face and iris, paired", "face+iris", []string{"face-lfw", "iris-mmu1"}, 3, true, []string{"deep-hash", ours}},
	{"MMU1 irises", "iris", []string{"iris-mmu1"}, 3, false, []string{ours}},
}

type row struct {
	comparison
	*eval.Result
}

// tables returns Markdown: the error rates, what keys protect, and the accept rate against bits.
func tables(rows []row) string {
	rates := header("Data", "Scheme", "False rejects", "False accepts", "EER", "FRR at 1e-2", "at 1e-3", "at 1e-4", "Rank 1")
	keys := header("Data", "Scheme", "Kind", "D-sys, keys unknown", "D-sys, keys stolen", "Unknown key passes", "Revoked key passes", "Revoked / impostor mean")
	bits := header("Data", "Scheme", "Bits: accepted")
	for _, r := range rows {
		scheme := "`" + r.Scheme + "`"
		if r.Scheme == ours {
			scheme = "default"
		}
		cells := []string{r.title, scheme, fmt.Sprintf("%s (%s)", of(r.FalseRejects, r.Genuine), percent(r.FRR.Value)), of(r.FalseAccepts, r.Impostor), percent(r.EER)}
		for _, p := range r.FRRAtFAR {
			cell := percent(p.FRR)
			if !p.Resolved {
				cell += " †"
			}
			cells = append(cells, cell)
		}
		rates += line(append(cells, percent(r.Identification.Rank1.Value))...)
		if k := r.Keys; k != nil {
			keys += line(r.title, scheme, r.kind(), linkability(k.LinkUnknown), linkability(k.LinkStolen), of(k.Unknown.Reached, k.Unknown.Trials),
				of(k.Revoked.Reached, k.Revoked.Trials), strings.ReplaceAll(fmt.Sprintf("%.3f / %.3f", k.Revoked.Mean, k.Stolen.Mean), "-0.000", "0.000"))
		}
		if len(r.Bits) > 0 {
			var points []string
			for _, p := range r.Bits {
				points = append(points, fmt.Sprintf("%d: %s", p.Bits, of(p.Accepted, p.Genuine)))
			}
			bits += line(r.title, scheme, strings.Join(points, "; "))
		}
	}
	return rates + "\n" + keys + "\n" + bits
}

func (r row) kind() string {
	switch r.Gated {
	case 0:
		return fmt.Sprintf("bound, %d bits", r.MessageBits)
	case r.Enrolled:
		return "gated"
	}
	return of(r.Gated, r.Enrolled) + " gated"
}

func linkability(l *eval.Linkability) string {
	return fmt.Sprintf("%.3f (%.3f; %d)", l.DSys, l.ShuffledMax, l.Mated)
}

func header(cells ...string) string {
	return line(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}
func line(cells ...string) string  { return "| " + strings.Join(cells, " | ") + " |\n" }
func of(events, trials int) string { return fmt.Sprintf("%d of %d", events, trials) }
func percent(x float64) string     { return fmt.Sprintf("%.2f%%", 100*x) }
