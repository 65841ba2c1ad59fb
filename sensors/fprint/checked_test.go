package fprint_test

import (
	"image"
	"os/exec"
	"path/filepath"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
	"keyprint/sensors/fprint/virtual"
)

// Either checker ends the program at its first fault, which fails the order in progress.
func TestEveryOrderUnderTheMemoryCheckers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const build = `cc -D_GNU_SOURCE -g -no-pie -fsanitize=address,undefined -fno-sanitize-recover=all -o "$0/sanitizers" host/*.c $(pkg-config --cflags --libs libfprint-2) -ldl`
	if out, err := exec.Command("sh", "-c", build, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	testenv.Write(t, filepath.Join(dir, "valgrind"),
		"#!/bin/sh\nexec valgrind --quiet --vgdb=no --read-inline-info=no --error-exitcode=99 --exit-on-first-error=yes '"+testenv.ReaderProgram(t)+"'\n")
	for _, checker := range []string{"sanitizers", "valgrind"} {
		t.Run(checker, func(t *testing.T) {
			reader := func(driver virtual.Driver) *testenv.Reader {
				r := testenv.NewReader(t, driver)
				r.Host = fprint.New(filepath.Join(dir, checker), r.Env()...)
				return r
			}
			capture(t, reader(virtual.Image))
			useChip(t, reader(virtual.Chip))
		})
	}
}

func capture(t *testing.T, r *testenv.Reader) {
	stream := open(t, r)
	_, err := next(t, r, stream, r.Retry(1))
	testenv.Says(t, err, "swipe")
	testenv.Must(t, stream.Close())
	expectImage(t, r, open(t, r), image.NewGray(image.Rect(0, 0, 61, 47)))
}

func useChip(t *testing.T, r *testenv.Reader) {
	chip := open(t, r).(sensors.Chip)
	touch := func(finger string) {
		r.Queue(virtual.Scan(finger))
		r.Prompt()
	}
	touch("own")
	stored, err := chip.Enrol(t.Context(), func(passed int, _ *sensors.Retry) error {
		if passed < 5 {
			touch("own")
		}
		return nil
	})
	testenv.Must(t, err)
	defer stored.Wipe()
	for finger, want := range map[string]int{"own": 0, "other": -1} {
		touch(finger)
		got, err := chip.Identify(t.Context(), [][]byte{stored.Expose()})
		testenv.Must(t, err)
		testenv.Equal(t, "the print that matched "+finger, got, want)
	}
	_, err = chip.Identify(t.Context(), [][]byte{[]byte("not a print")})
	testenv.Equal(t, "a damaged print is refused", err != nil, true)
	testenv.Must(t, chip.Delete(t.Context(), stored.Expose()))
}
