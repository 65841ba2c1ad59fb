package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyprint/internal/pipeline"
	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/protect"
	"keyprint/protect/softbch"
)

// Identities with a meaning to pixelModel.
const (
	blank  = 0
	broken = 255
)

// pixelModel reads an image's two pixels as an identity and a capture. Captures
// of one identity have a cosine near 0.9, and others near 0.
type pixelModel struct{}

func (pixelModel) Card() models.Card {
	return models.Card{Version: "pixel-1", MessageBits: 8, MinSamples: 2, Samples: 2, Tail: models.Tail{Score: 0.6, Scale: 0.01}}
}

func (pixelModel) Extract(frame image.Image) (*models.Sample, error) {
	pix := frame.(*image.Gray).Pix
	switch pix[0] {
	case blank:
		return nil, &models.Hint{Code: "blank", Text: "nothing in view"}
	case broken:
		return nil, errors.New("the model broke")
	}
	who, noise := rand.New(rand.NewPCG(uint64(pix[0]), 0)), rand.New(rand.NewPCG(uint64(pix[0]), 1+uint64(pix[1])))
	m := vec.NewMatrix(2, 128)
	for i := range m.Cols {
		m.Row(0)[i] = float32(noise.NormFloat64()) // a wrong alignment
		m.Row(1)[i] = float32(who.NormFloat64() + 0.3*noise.NormFloat64())
	}
	vec.Normalize(m.Row(0))
	vec.Normalize(m.Row(1))
	return &models.Sample{Candidates: m}, nil
}

func (pixelModel) Template(samples []*models.Sample) ([]float32, error) {
	return slices.Clone(samples[0].Candidates.Row(1)), nil
}

// writeSet makes a data set. Each subject has a list of identities, one an image.
func writeSet(t *testing.T, subjects map[string][]byte) Options {
	dir := t.TempDir()
	for name, identities := range subjects {
		for i, identity := range identities {
			var file bytes.Buffer
			if err := png.Encode(&file, &image.Gray{Pix: []byte{identity, byte(i)}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}); err != nil {
				t.Fatal(err)
			}
			write(t, dir, fmt.Sprintf("%s/%d.png", name, i), file.Bytes())
		}
	}
	return Options{Trait: &pipeline.Trait{Name: "pixel", Model: pixelModel{}, SchemeName: "soft-bch", Scheme: softbch.Scheme{}}, Dir: dir, Enroll: 2}
}

func write(t *testing.T, dir, name string, data []byte) {
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func mustRun(t *testing.T, options Options) *Result {
	r, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEveryKindOfTrialIsCounted(t *testing.T) {
	options := writeSet(t, map[string][]byte{
		"good":        {1, 1, 1, 1},
		"mislabelled": {2, 2, 2, 1},     // a false reject, and a false accept by "good"
		"blank-probe": {3, 3, blank, 3}, // and an unreadable one, below
		"unenrolled":  {4, blank, 4, 4}, // two false rejects, which still serve as impostors
		"few":         {5, blank},       // one more impostor
	})
	write(t, options.Dir, "blank-probe/9.jpg", []byte("no image"))
	for _, stray := range []string{"README", "top.png", "good/Thumbs.db", "good/._0.png", "good/notes.txt", "good/more.png/0.png", ".git/0.png", "empty/README"} {
		write(t, options.Dir, stray, nil)
	}
	progress := map[string][]int{}
	options.Progress = func(stage string, done, total int) { progress[stage] = append(progress[stage], total-done) }
	r := mustRun(t, options)

	for name, c := range map[string][2]int{
		"subjects": {r.Subjects, 5}, "enrolled": {r.Enrolled, 3}, "impostors only": {r.ImpostorsOnly, 1}, "probes": {r.Probes, 11},
		"genuine": {r.Genuine, 9}, "false rejects": {r.FalseRejects, 5}, "unscored": {r.Rejected.Unscored, 4},
		"below": {r.Rejected.BelowThreshold, 1}, "impostor": {r.Impostor, 5*2 + 3*3}, "false accepts": {r.FalseAccepts, 1},
		"decoded": {r.Decoded.Genuine, 5}, "near": {r.Decoded.NearImpostors, 1}, "sampled": {r.Decoded.SampledImpostors, 18},
		"failed to enrol": {r.FailedToEnroll.Count, 1}, "skipped": {r.SkippedAtEnrollment.Count, 1}, "failed to acquire": {r.FailedToAcquire.Count, 3},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %d, want %d", name, c[0], c[1])
		}
	}
	unreadable := filepath.Join(options.Dir, "blank-probe/9.jpg") + " is not a JPEG, PNG, BMP, TIFF or PGM image: image: unknown format"
	want := []Cause{{"blank", "nothing in view", 2, "blank-probe/2.png"}, {"unreadable", unreadable, 1, "blank-probe/9.jpg"}}
	if !slices.Equal(r.FailedToAcquire.Causes, want) {
		t.Errorf("causes: got %v, want %v", r.FailedToAcquire.Causes, want)
	}
	if m := r.WorstAccepts; len(m) != 1 || m[0].Probe != "mislabelled/3.png" || m[0].Enrollment != "good" {
		t.Errorf("false accepts: %v", m)
	}
	if r.EER < 4.0/9 || r.EERScored > 0.2 {
		t.Errorf("the EER is %v, and %v over scored trials", r.EER, r.EERScored)
	}
	if !slices.Equal(progress[StageEnrol], []int{4, 3, 2, 1, 0}) || len(progress[StageProbe]) != 12 {
		t.Errorf("progress: %v", progress)
	}

	first, err := json.Marshal(r)
	if again, _ := json.Marshal(mustRun(t, options)); err != nil || !bytes.Equal(first, again) {
		t.Errorf("two runs differ (%v):\n%s\n%s", err, first, again)
	}
	for _, field := range []string{`"genuine":9,`, `"impostor":19,`, `"false_rejects":5,`, `"false_accepts":1,`, `"eer":0.`} {
		if !bytes.Contains(first, []byte(field)) {
			t.Errorf("%s lacks %s", first, field)
		}
	}
}

// A skewed scheme releases at a threshold of its own.
type skewed struct {
	softbch.Scheme
	protect.Lock
	threshold float32
}

func (s skewed) Parse(helper []byte) (protect.Lock, error) {
	var err error
	s.Lock, err = s.Scheme.Parse(helper)
	return s, err
}

func (s skewed) Hurried(float64) protect.Lock { return s }

func (s skewed) Release(candidates vec.Matrix, _ float32, confirm func([]byte) bool) []byte {
	return s.Lock.Release(candidates, s.threshold, confirm)
}

func TestVerdictsComeFromTheDecoder(t *testing.T) {
	options := writeSet(t, map[string][]byte{"a": {1, 1, 1, 1}, "b": {2, 2, 2, 2}, "c": {3, 3, 3, 3}, "d": {4, 4, 4}, "e": {5, 5, 5}, "f": {6, 6, 6}})
	if r := mustRun(t, options); r.FalseRejects != 0 || r.FalseAccepts != 0 || r.EER != 0 {
		t.Errorf("a sound scheme: %d false rejects, %d false accepts, EER %v", r.FalseRejects, r.FalseAccepts, r.EER)
	}
	options.Trait.Scheme = skewed{threshold: 2}
	if r := mustRun(t, options); r.FalseRejects != 9 || r.Rejected.LostByDecoder != 9 {
		t.Errorf("a scheme that never opens: %+v", r.Rejected)
	}
	options.Trait.Scheme = skewed{threshold: -1}
	r := mustRun(t, options)
	if text, _ := render(t, r); r.FalseAccepts == 0 || r.Decoded.BelowThreshold != r.FalseAccepts || !strings.Contains(text, "Warning") {
		t.Errorf("a scheme that ignores the threshold:\n%s", text)
	}
}

func TestSplit(t *testing.T) {
	dir := t.TempDir()
	want := []subject{
		{"both", []string{"s1-1.png", "s1-2.png"}, []string{"s2-1.png", "s2-2.png"}},
		{"few", nil, []string{"s1-1.png", "s2-1.png"}},
		{"one-session", nil, []string{"s1-1.png", "s1-2.png", "s1-3.png"}},
		{"plain", []string{"a.JPG", "b.bmp"}, []string{"c.tif"}},
		{"short-first", []string{"s1-1.png"}, []string{"s2-1.png", "s2-2.png"}},
	}
	write(t, dir, "both/s1-3.png", nil)
	for _, s := range want {
		for _, file := range slices.Concat(s.enrol, s.probe) {
			write(t, dir, s.name+"/"+file, nil)
		}
	}
	if got, err := readSubjects(dir, 2); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}

func TestErrors(t *testing.T) {
	pair := writeSet(t, map[string][]byte{"a": {1, 1, 1}, "b": {2, 2, 2}})
	for want, options := range map[string]Options{
		"no trait":                 {Dir: pair.Dir, Enroll: 1},
		"at least 1":               {Trait: pair.Trait, Dir: pair.Dir},
		"enrol fewer":              {Trait: pair.Trait, Dir: pair.Dir, Enroll: 3},
		"no such file":             {Trait: pair.Trait, Dir: filepath.Join(pair.Dir, "absent"), Enroll: 1},
		"DIR/<subject>/<image>":    {Trait: pair.Trait, Dir: filepath.Join(pair.Dir, "a"), Enroll: 1},
		"only one subject":         writeSet(t, map[string][]byte{"a": {1, 1, 1}}),
		"b/2.png: the model broke": writeSet(t, map[string][]byte{"a": {1, 1, 1}, "b": {2, 2, broken}}),
		"b/0.png: the model broke": writeSet(t, map[string][]byte{"a": {1, 1, 1}, "b": {broken, 2, 2}}),
	} {
		if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pair.Progress = func(string, int, int) { cancel() }
	if _, err := Run(ctx, pair); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func render(t *testing.T, r *Result) (text, html string) {
	var a, b strings.Builder
	_, err := json.Marshal(r)
	if err := errors.Join(err, r.WriteText(&a), r.WriteHTML(&b)); err != nil {
		t.Fatal(err)
	}
	for _, bad := range []string{"NaN", "Inf", "ZgotmplZ", "<script", "\x1b", "http://", "https://"} {
		if strings.Contains(b.String(), bad) || bad != "<script" && strings.Contains(a.String(), bad) {
			t.Errorf("the reports contain %q", bad)
		}
	}
	return a.String(), b.String()
}

func TestReportsKeepNamesAsText(t *testing.T) {
	text, html := render(t, mustRun(t, writeSet(t, map[string][]byte{"<script>": {1, 1, 1, 2}, "\x1b[2J": {2, 2, 2, blank}})))
	for _, want := range []string{"2 of 4 = 50%", "1 of 3 = 3.3e-1", "nothing in view"} {
		if !strings.Contains(text, want) || !strings.Contains(html, want) {
			t.Errorf("a report lacks %q:\n%s", want, text)
		}
	}
	if strings.Count(html, "<svg") != 3 || !strings.Contains(html, "&lt;script&gt;/3.png") {
		t.Error("the page lacks a chart or the false reject")
	}
}

func TestNothingUsable(t *testing.T) {
	r := mustRun(t, writeSet(t, map[string][]byte{"a": {blank, blank, 1}, "b": {blank, blank, blank}}))
	if text, _ := render(t, r); r.FRR.Value != 1 || r.Impostor != 0 || r.EER != 1 || !strings.Contains(text, "no trials") {
		t.Errorf("EER %v:\n%s", r.EER, text)
	}
}

// Each bound leaves 2.5% of the binomial distribution beyond the count seen.
func TestBounds(t *testing.T) {
	atMost := func(k, n int, p float64) (sum float64) {
		term := math.Exp(float64(n) * math.Log1p(-p))
		for i := range k + 1 {
			sum += term
			term *= float64(n-i) / float64(i+1) * p / (1 - p)
		}
		return sum
	}
	for _, c := range [][2]int{{0, 10}, {5, 10}, {10, 10}, {9, 3000}, {0, 897_000}, {3, 897_000}, {40, 50_000_000}} {
		k, n := c[0], c[1]
		r := newRate(k, n)
		if k == 0 && r.Low != 0 || k > 0 && math.Abs(atMost(k-1, n, r.Low)-0.975) > 1e-4 ||
			k == n && r.High != 1 || k < n && math.Abs(atMost(k, n, r.High)-0.025) > 1e-4 {
			t.Errorf("%d of %d: %+v", k, n, r)
		}
	}
}

// Two Gaussians that lie four deviations apart cross at Φ(-2).
func TestEqualErrorRate(t *testing.T) {
	var genuine, impostor histogram
	rng := rand.New(rand.NewPCG(1, 0))
	for range 100_000 {
		genuine.add(float32(0.5 + 0.1*rng.NormFloat64()))
		impostor.add(float32(0.1 + 0.1*rng.NormFloat64()))
	}
	if got := equalErrorRate(tradeOff(&genuine, &impostor, 0)); math.Abs(got-0.02275) > 0.001 {
		t.Errorf("got %v", got)
	}
}
