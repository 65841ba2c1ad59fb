package main

import (
	"errors"
	"image"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"keyprint/internal/layout"
	"keyprint/internal/sandbox"
	"keyprint/internal/synth/dataset"
	"keyprint/internal/testenv"
)

func TestMain(m *testing.M) {
	// Each script starts with no models, whatever this machine has.
	os.Setenv(layout.ModelsEnv, "/nonexistent")
	m.Run()
}

// TestScripts runs each file of testdata/ in a sandbox of its own. $P holds
// synthetic palms as <subject>/<capture>.png, and $BAD images of no palm.
func TestScripts(t *testing.T) {
	palms, bad := t.TempDir(), t.TempDir()
	noise := image.NewGray(image.Rect(0, 0, 128, 128))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	testenv.Must(t, errors.Join(
		dataset.Palms(palms, 4, 8),
		dataset.Write(filepath.Join(bad, "blank.png"), image.NewGray(noise.Rect)),
		dataset.Write(filepath.Join(bad, "noise.png"), noise),
	))
	whole := testenv.Read(t, filepath.Join(palms, "1", "1.png"))
	testenv.Write(t, filepath.Join(bad, "cut.png"), string(whole[:len(whole)/2]))
	testenv.Write(t, filepath.Join(bad, "huge.pgm"), "P5 60000 60000 255\n")
	scripts(t, "testdata", "P="+palms, "BAD="+bad)
}

// TestScriptsOnRealSamples runs testdata/real/, with the real images in $DATA.
func TestScriptsOnRealSamples(t *testing.T) {
	testenv.Models(t)
	scripts(t, "testdata/real", "DATA="+testenv.Shared(t, "data"))
}

func scripts(t *testing.T, dir string, vars ...string) {
	bin, tmp := testenv.Bin(t), testenv.Dir(t)
	testscript.Run(t, testscript.Params{
		Dir:  dir,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
		Setup: func(env *testscript.Env) error {
			s, err := sandbox.Start(t.Context(), bin, 0)
			if err != nil {
				return err
			}
			env.Defer(func() { _ = s.Close() })
			env.Vars = append(env.Vars, s.Env()...)
			env.Vars = append(env.Vars, vars...)
			env.Vars = append(env.Vars, "TMPDIR="+tmp, "UID="+strconv.Itoa(os.Geteuid()))
			return nil
		},
	})
}

// status N COMMAND... runs a shell command, which must exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec("sh", "-c", strings.Join(args[1:], " "))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
