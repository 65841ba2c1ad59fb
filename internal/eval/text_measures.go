package eval

import (
	"fmt"
	"strings"
)

// comparisonLines need both kinds of trial.
func (r *Result) comparisonLines() []line {
	if r.Decoded.Genuine == 0 || r.Impostor == 0 {
		return nil
	}
	var points []string
	for _, p := range r.FRRAtFAR {
		text := fmt.Sprintf("%s at %s", percent(p.FRR), strings.Replace(scientific(p.FAR), ".0", "", 1))
		if !p.Resolved {
			text += " (no impostor accepted)"
		}
		points = append(points, text)
	}
	id := r.Identification
	return []line{
		{"FRR at a set FAR", strings.Join(points, ", ") + ", from the scores"},
		{"Identified first", fmt.Sprintf("%s, among %d", describe(id.First, r.Genuine, id.Rank1, share), r.Enrolled)},
	}
}

func (r *Result) studyLines() (lines []line) {
	switch k := r.Keys; {
	case k != nil:
		verdict := "an old key's record scores no better than an impostor"
		if !k.Revocable {
			verdict = "an old key's record scores better than an impostor, so a new key does not revoke it"
		}
		lines = []line{
			{"Stolen key", k.Stolen.describe() + "; EER " + percent(k.Stolen.EER)},
			{"Unknown key", k.Unknown.describe() + "; EER " + percent(k.Unknown.EER)},
			{"Revoked key", k.Revoked.describe()},
			{"", verdict},
			{"Linkability", "keys unknown: " + k.LinkUnknown.describe()},
			{"", "keys stolen: " + k.LinkStolen.describe()},
			{"", fmt.Sprintf("%d subjects with %d records each, which share images for %d of them", k.Subjects, keyCount, k.SharedImages)},
		}
		if r.aided {
			lines = append(lines, line{"", "this leaves out the alignment aid, which links records whatever the key"})
		}
	case r.askedKeys:
		lines = []line{{"Keys", fmt.Sprintf("not measured: fewer than two subjects have %d protected records", keyCount)}}
	}
	label := "Accepted with"
	for _, p := range r.Bits {
		lines = append(lines, line{label, fmt.Sprintf("%d bits: %s", p.Bits, describe(p.Accepted, p.Genuine, p.Rate, share))})
		label = ""
	}
	if r.askedBits && len(r.Bits) == 0 {
		lines = append(lines, line{"Message bits", "not measured: no enrolment hides a message of a length that can be chosen"})
	}
	return lines
}

func (s Scores) describe() string {
	return fmt.Sprintf("%d of %d reach the threshold; scores %.3f ± %.3f, at most %.3f", s.Reached, s.Trials, s.Mean, s.SD, s.Max)
}

func (l *Linkability) describe() string {
	return fmt.Sprintf("D-sys %.3f (chance gives %.3f, up to %.3f) on %d mated and %d other pairs", l.DSys, l.Shuffled, l.ShuffledMax, l.Mated, l.NonMated)
}

// share suits a rate near 100%, which percent would round to it.
func share(x float64) string { return fmt.Sprintf("%.2f%%", 100*x) }
