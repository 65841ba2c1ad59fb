package palm

import (
	"errors"
	"image"
	"image/draw"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	xdraw "golang.org/x/image/draw"

	"keyprint/internal/synth"
	"keyprint/internal/vec"
	"keyprint/models"
)

var threshold = New().Card().Tail.Threshold(1)

func extract(tb testing.TB, img image.Image) *models.Sample {
	tb.Helper()
	sample, err := New().Extract(img)
	if err != nil {
		tb.Fatal(err)
	}
	return sample
}

// captures returns one sample of each identity listed, every one a new capture.
func captures(tb testing.TB, identities ...uint64) []*models.Sample {
	var samples []*models.Sample
	for capture, identity := range identities {
		samples = append(samples, extract(tb, synth.Palm(identity, uint64(capture))))
	}
	return samples
}

func enrol(tb testing.TB, samples []*models.Sample) []float32 {
	tb.Helper()
	template, err := New().Template(samples)
	if err != nil {
		tb.Fatal(err)
	}
	return template
}

func score(template []float32, candidates vec.Matrix) float32 {
	_, cosine := candidates.Nearest(template)
	return cosine
}

func hintCode(err error) string {
	if hint, ok := errors.AsType[*models.Hint](err); ok {
		return hint.Code
	}
	return ""
}

func TestSyntheticPalmsMatchOnlyThemselves(t *testing.T) {
	const palms = 8
	var templates [palms][]float32
	for id := range uint64(palms) {
		templates[id] = enrol(t, captures(t, id, id, id))
	}
	for id := range palms {
		probe := extract(t, synth.Palm(uint64(id), 99))
		for owner, template := range templates {
			if s := score(template, probe.Candidates); owner == id && s < threshold+0.2 || owner != id && s >= threshold {
				t.Errorf("palm %d scores %.3f against palm %d; the threshold is %.3f", id, s, owner, threshold)
			}
		}
	}
}

func TestVectorsHaveUnitLength(t *testing.T) {
	samples := captures(t, 1, 1, 1)
	candidates := samples[0].Candidates
	if candidates.Cols != 512 || candidates.Rows > 250 {
		t.Errorf("%d candidates of length %d", candidates.Rows, candidates.Cols)
	}
	for v := range slices.Chunk(append(enrol(t, samples), candidates.Data...), candidates.Cols) {
		if length := vec.Dot(v, v); !(math.Abs(float64(length)-1) < 1e-4) {
			t.Fatalf("a vector's squared length is %v", length)
		}
	}
}

// Enrolments on people's disks depend on these numbers. If they must change,
// so must the card's version.
func TestFeatureSpaceStaysPut(t *testing.T) {
	if version := New().Card().Version; version != "palm-1" {
		t.Fatalf("record new numbers for %s", version)
	}
	central := extract(t, synth.Palm(1, 1)).Candidates.Row(0)
	for i, want := range []float64{
		0.0088, 0.0029, -0.0125, -0.0459, -0.0685, 0.0362, -0.0069, -0.0483,
		0.0895, 0.0272, -0.0643, 0.0234, -0.0328, 0.0404, 0.0061, 0.0606,
	} {
		if got := float64(central[32*i]); !(math.Abs(got-want) < 1e-3) {
			t.Errorf("coordinate %d is %.4f, want %.4f", 32*i, got, want)
		}
	}
}

func TestSizeAndColourModelDoNotMatter(t *testing.T) {
	palm := synth.Palm(2, 0)
	want := extract(t, palm).Candidates.Row(0)
	for name, img := range map[string]draw.Image{
		"small":        image.NewGray(image.Rect(0, 0, 80, 80)),
		"large colour": image.NewNRGBA(image.Rect(-7, 30, 293, 310)),
		"16 bits":      image.NewGray16(palm.Rect),
	} {
		xdraw.CatmullRom.Scale(img, img.Bounds(), palm, palm.Rect, draw.Src, nil)
		if s := score(want, extract(t, img).Candidates); s < 0.85 {
			t.Errorf("%s: cosine %.3f with the original", name, s)
		}
	}
}

func TestConcurrentExtractionsAgree(t *testing.T) {
	want := captures(t, 1, 2, 3, 4)
	var wg sync.WaitGroup
	for i := range uint64(len(want)) {
		wg.Go(func() {
			if got, err := New().Extract(synth.Palm(i+1, i)); err != nil || !slices.Equal(got.Candidates.Data, want[i].Candidates.Data) {
				t.Errorf("palm %d came out differently (error: %v)", i+1, err)
			}
		})
	}
	wg.Wait()
}

// holdsNumbers looks through every field, so a buffer added later is covered too.
func holdsNumbers(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		return v.Float() != 0
	case reflect.Struct:
		for _, field := range v.Fields() {
			if holdsNumbers(field) {
				return true
			}
		}
	case reflect.Slice:
		v = v.Slice(0, v.Cap())
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			if holdsNumbers(v.Index(i)) {
				return true
			}
		}
	}
	return false
}

func TestExtractLeavesNothingBehind(t *testing.T) {
	// Empty the pool, so that Extract must use a workspace that the test can see.
	var used *workspace
	original := workspaces.New
	t.Cleanup(func() { workspaces = sync.Pool{New: original} })
	for _, img := range []image.Image{synth.Palm(1, 1), relight(synth.Palm(1, 1), 0.1)} {
		workspaces = sync.Pool{New: func() any { used = newWorkspace(); return used }}
		_, err := New().Extract(img)
		if holdsNumbers(reflect.ValueOf(used).Elem()) {
			t.Errorf("the workspace is not wiped (error: %v)", err)
		}
	}
}

func TestDamagedWhiteningIsAnError(t *testing.T) {
	narrow := vec.Affine{Weights: vec.NewMatrix(2, 2), Offset: make([]float32, 2)}
	for _, packed := range [][]byte{nil, shippedWhitening[:1000], narrow.Pack()} {
		if _, err := WithWhitening(packed).Extract(synth.Palm(1, 1)); err == nil || hintCode(err) != "" {
			t.Errorf("%d bytes of whitening: error %v", len(packed), err)
		}
	}
}

func BenchmarkExtract(b *testing.B) {
	img := synth.Palm(1, 1)
	b.ReportAllocs()
	for b.Loop() {
		extract(b, img)
	}
}

func BenchmarkFirstExtract(b *testing.B) {
	img := synth.Palm(1, 1)
	for b.Loop() {
		if _, err := WithWhitening(shippedWhitening).Extract(img); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTemplate(b *testing.B) {
	samples := captures(b, 1, 1, 1, 1, 1)
	for b.Loop() {
		enrol(b, samples)
	}
}
