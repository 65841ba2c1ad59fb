package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"keyprint/internal/fit"
	"keyprint/models"
)

// report scores by cosine alone. keyprint eval adds the decoder.
func report(w io.Writer, model models.Model, sets []set, threshold float32) error {
	fmt.Fprintf(w, "threshold %.3f\n", threshold)
	for _, s := range sets {
		for _, part := range []struct {
			name string
			set  set
		}{
			{"unseen people", s.only(unseen)},
			{"unseen people, turned by 90 degrees", s.only(unseen).turned()},
			{"all people, including those fitted on", s},
		} {
			t, err := runTrials(model, part.set, threshold)
			if err != nil {
				return err
			}
			meanCosine, effective := fit.Whiteness(t.templates)
			fmt.Fprintf(w, "%s, %s: %d palms, %d refusals\n", s.name, part.name, len(part.set.subjects), t.refused)
			fmt.Fprintf(w, "  owners accepted:      %s\n", summary(t.genuine, threshold))
			fmt.Fprintf(w, "  strangers accepted:   %s\n", summary(t.strangers, threshold))
			fmt.Fprintf(w, "  other hands accepted: %s\n", summary(t.otherHand, threshold))
			for _, pair := range slices.Sorted(maps.Keys(t.accepted)) {
				fmt.Fprintf(w, "    %s: %d\n", pair, t.accepted[pair])
			}
			fmt.Fprintf(w, "  templates: mean cosine %.4f, %.0f effective dimensions of %d\n", meanCosine, effective, dimensions)
		}
	}
	return nil
}

func summary(sorted []float32, threshold float32) string {
	n := len(sorted)
	if n == 0 {
		return "no trials"
	}
	below, _ := slices.BinarySearch(sorted, threshold)
	return fmt.Sprintf("%d of %d; lowest %.3f, median %.3f, highest %.3f", n-below, n, sorted[0], sorted[n/2], sorted[n-1])
}
