package eval

import (
	_ "embed" // for the page
	"html/template"
	"io"
)

//go:embed report.html
var page string

// WriteHTML writes one self-contained page with the summary and the plots. It
// needs a Result that Run returned: the JSON form leaves out the scores.
func (r *Result) WriteHTML(w io.Writer) error {
	// Parsing here keeps the cost out of every other command's start.
	t, err := template.New("report").Funcs(template.FuncMap{"printable": printable}).Parse(page)
	if err != nil {
		return err
	}
	type table struct {
		Title string
		Rows  []Mistake
	}
	return t.Execute(w, map[string]any{
		"Title":   r.title(),
		"Summary": r.summary(),
		"Charts":  r.charts(),
		"Tables":  []table{{"Lowest-scoring false rejects", r.WorstRejects}, {"Highest-scoring false accepts", r.WorstAccepts}},
		"Box":     struct{ Left, Top, Width, Height, Right, Bottom int }{left, top, right - left, bottom - top, right, bottom},
	})
}
