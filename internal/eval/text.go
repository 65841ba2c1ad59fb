package eval

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A line is one labelled fact of the summary, which the text and the page share.
type line struct{ Label, Text string }

// WriteText writes a summary for people.
func (r *Result) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", r.title())
	for _, l := range r.summary() {
		fmt.Fprintf(&text, "%-21s%s\n", l.Label, l.Text)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r *Result) title() string {
	title := r.Trait + " on " + printable(strings.Join(r.Dirs, " and "))
	if r.Paired {
		title += ", paired"
	}
	return title
}

func (r *Result) summary() []line {
	eer := percent(r.EER) + ", from the scores"
	switch {
	case r.Decoded.Genuine == 0 || r.Impostor == 0:
		eer = "unknown: too few trials were scored"
	case r.Rejected.Unscored > 0:
		eer += fmt.Sprintf("; %s without the unscored trials", percent(r.EERScored))
	}
	lines := []line{
		{"False rejects", describe(r.FalseRejects, r.Genuine, r.FRR, percent)},
		{"", fmt.Sprintf("%d below the threshold, %d lost by the decoder, %d unscored",
			r.Rejected.BelowThreshold, r.Rejected.LostByDecoder, r.Rejected.Unscored)},
		{"False accepts", describe(r.FalseAccepts, r.Impostor, r.FAR, scientific)},
		{"Equal error rate", eer},
	}
	lines = slices.Concat(lines, r.comparisonLines(), r.studyLines(), []line{
		{"Protection", fmt.Sprintf("%s under %s, threshold %.3f, message of at least %d bits", r.Model, r.Scheme, r.Threshold, r.MessageBits)},
		{"Subjects", fmt.Sprintf("%d: %d enrolled from up to %d images, %d only as impostors; %d probes",
			r.Subjects, r.Enrolled, r.Enroll, r.ImpostorsOnly, r.Probes)},
		{"Really decoded", fmt.Sprintf("%d genuine trials, %d impostors near or above the threshold, %d other impostors",
			r.Decoded.Genuine, r.Decoded.NearImpostors, r.Decoded.SampledImpostors)},
	})
	if r.Paired {
		lines = append(lines, line{"Paired", fmt.Sprintf("each subject joins one of each folder, so its traits are independent; %d had no partner", r.Unpaired)})
	}
	if r.Gated > 0 {
		lines = append(lines, line{"Gated", fmt.Sprintf("%d of the %d enrolments: a verdict hands their key over, and they hide no message", r.Gated, r.Enrolled)})
	}
	if n := r.Decoded.BelowThreshold; n > 0 {
		lines = append(lines, line{"Warning", fmt.Sprintf("the scheme released %d keys below the threshold, so more false accepts went uncounted", n)})
	}
	if s := r.SpoofCheck; s.Live+s.Spoof > 0 {
		lines = append(lines,
			line{"Spoof check", fmt.Sprintf("%d probes live, %d spoofs, %d unchecked; not part of the rates above", s.Live, s.Spoof, s.Unchecked)},
			line{"", fmt.Sprintf("it would refuse %d of the %d genuine matches: %d as spoofs, %d as unchecked",
				s.MatchedSpoof+s.MatchedUnchecked, r.Genuine-r.FalseRejects, s.MatchedSpoof, s.MatchedUnchecked)})
	}
	lines = append(lines, r.FailedToEnroll.lines("Failed to enrol")...)
	lines = append(lines, r.FailedToAcquire.lines("Unusable probes")...)
	return append(lines, r.SkippedAtEnrollment.lines("Images not enrolled")...)
}

func (f Failures) lines(label string) []line {
	var lines []line
	for _, c := range f.Causes {
		lines = append(lines, line{label, fmt.Sprintf("%d, such as %s: %s", c.Count, printable(c.Example), printable(c.Text))})
		label = ""
	}
	return lines
}

func describe(events, trials int, r Rate, format func(float64) string) string {
	if trials == 0 {
		return "unknown: there were no trials"
	}
	return fmt.Sprintf("%d of %d = %s (95%% bounds %s to %s)", events, trials, format(r.Value), format(r.Low), format(r.High))
}

func percent(x float64) string { return strconv.FormatFloat(100*x, 'g', 3, 64) + "%" }

func scientific(x float64) string {
	if x == 0 {
		return "0"
	}
	return strings.Replace(strconv.FormatFloat(x, 'e', 1, 64), "e-0", "e-", 1)
}

// printable quotes a file name that could otherwise command a terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(name)
	}
	return name
}
