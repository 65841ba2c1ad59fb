package onnx_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/models/manifest"
	"keyprint/models/onnx"
)

func TestOnlyTheListedFileIsLoaded(t *testing.T) {
	source := onnx.Source{Dir: t.TempDir()}
	_, err := source.Open(manifest.FaceDetector, "input", "cls_8")
	testenv.Says(t, err, "is missing", "keyprint models fetch")
	testenv.Write(t, filepath.Join(source.Dir, manifest.FaceDetector.Name), "another network")
	_, err = source.Open(manifest.FaceDetector, "input", "cls_8")
	testenv.Is(t, err, manifest.ErrWrongHash)
}

// The runtime loads once in a process, so this must run before any test that loads it.
func TestAMissingRuntimeIsNamedAndTriedAgain(t *testing.T) {
	source := testenv.Models(t)
	if !loaded {
		_, err := onnx.Source{Dir: source.Dir, Runtime: filepath.Join(t.TempDir(), "none.so")}.Open(manifest.FaceDetector, "input", "cls_8")
		testenv.Says(t, err, "ONNX Runtime does not load", "install keyprint again")
	}
	detector(t)
}

var loaded bool

func detector(t *testing.T) *onnx.Net {
	t.Helper()
	net, err := testenv.Models(t).Open(manifest.FaceDetector, "input", "bbox_16", "cls_8")
	testenv.Must(t, err)
	loaded = true
	t.Cleanup(func() { testenv.Must(t, net.Close()) })
	return net
}

func TestRunKeepsOutputsInOrderAndApart(t *testing.T) {
	net := detector(t)
	run := func(level float32) [][]float32 {
		outputs, err := net.Run(slices.Repeat([]float32{level}, 3*32*64), 1, 3, 32, 64)
		if err != nil {
			t.Error(err)
		}
		return outputs
	}
	want := [][][]float32{run(0), run(200)}
	testenv.Equal(t, "box values", len(want[0][0]), 2*4*4)
	testenv.Equal(t, "class values", len(want[0][1]), 4*8)
	testenv.Equal(t, "two inputs agree", slices.Equal(want[0][0], want[1][0]), false)
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(onnx.Trim) // it takes the code away from under them
		calls.Go(func() {
			if !slices.EqualFunc(run(float32(200*(i%2))), want[i%2], slices.Equal) {
				t.Errorf("concurrent call %d gave other outputs", i)
			}
		})
	}
	calls.Wait()
}

func TestAWrongShapeIsAnError(t *testing.T) {
	net := detector(t)
	for _, shape := range [][]int64{{1, 3, 64, 64}, {1, 1, 32, 96}, {3072}} {
		if _, err := net.Run(make([]float32, 3*32*32), shape...); err == nil {
			t.Errorf("the shape %v ran", shape)
		}
	}
	testenv.Must(t, (*onnx.Net)(nil).Close())
}

// With its telemetry on, the runtime stores a device identifier and its queue of events in the user's cache.
func TestTheRuntimeReportsToNobody(t *testing.T) {
	source := testenv.Models(t)
	home := t.TempDir()
	// A new process, since the runtime starts once, and keeps quiet by itself where it sees a CI server's variables.
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRunKeepsOutputsInOrderAndApart$", "-test.v")
	cmd.Env = []string{"HOME=" + home, "XDG_CACHE_HOME=" + home, "ORT_DISABLE_TELEMETRY=0", "KEYPRINT_SHARED=" + testenv.Shared(t)}
	out, err := cmd.CombinedOutput()
	testenv.Must(t, err)
	testenv.Equal(t, "it ran "+source.Runtime, strings.Contains(string(out), "--- PASS"), true)
	left, err := filepath.Glob(filepath.Join(home, "*"))
	testenv.Must(t, err)
	testenv.Equal(t, "what it stored", strings.Join(left, " "), "")
}
