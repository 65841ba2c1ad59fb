package daemon_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/daemon"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

var patient = api.Request{User: user, Timeout: api.MaxTimeout}

func blank() image.Image { return image.NewGray(image.Rect(0, 0, 128, 128)) }

func releaseKey(t *testing.T, r *rig.Rig, probe image.Image, purpose string) []byte {
	t.Helper()
	r.Palm.Feed(probe)
	_, key, err := r.ReleaseKey(t.Context(), rig.Root(), patient, purpose)
	testenv.Must(t, err)
	defer key.Wipe()
	return bytes.Clone(key.Expose())
}

func failures(t *testing.T, r *rig.Rig) string {
	t.Helper()
	checks, err := r.Check(t.Context(), rig.Root(), user)
	testenv.Must(t, err)
	i := slices.IndexFunc(checks, func(c api.Check) bool { return c.Name == "failures" })
	count, _, _ := strings.Cut(checks[i].Detail, " ")
	return count
}

func TestTheSameKeyComesBackAndIsStoredNowhere(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	key := releaseKey(t, r, rig.Probe(1), "backup")
	testenv.Equal(t, "key length", len(key), 32)
	r.Restart()
	testenv.Equal(t, "another capture's key", string(releaseKey(t, r, rig.Palms(1, 7, 1)[0], "backup")), string(key))
	testenv.Equal(t, "another palm's key", len(releaseKey(t, r, rig.Probe(2), "backup")), 0)
	if bytes.Equal(releaseKey(t, r, rig.Probe(1), "disk"), key) {
		t.Error("two purposes have one key")
	}

	stored := 0
	testenv.Must(t, filepath.WalkDir(r.StateDir, func(path string, d fs.DirEntry, err error) error {
		info, _ := d.Info()
		testenv.Equal(t, "others' rights on "+path, info.Mode()&0o077, 0)
		if !d.IsDir() {
			stored += int(info.Size())
			testenv.Equal(t, "the key is in "+path, bytes.Contains(testenv.Read(t, path), key), false)
		}
		return err
	}))
	if stored > 1024 {
		t.Errorf("%d bytes are stored, which leaves room for an image or a vector", stored)
	}
	log := string(testenv.Read(t, r.Dir.In("log")))
	for line := range strings.Lines(log) {
		_, line, _ = strings.Cut(line, " ") // the time
		if strings.Contains(line, "0.") || strings.Contains(line, hex.EncodeToString(key[:4])) {
			t.Errorf("the log holds a score or a key: %s", line)
		}
	}
}

func TestAnAttemptDecidesOnFiveGoodFrames(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	for impostors, want := range map[int]bool{4: true, 5: false} {
		r.Palm.Feed(slices.Concat([]image.Image{blank(), blank()}, rig.Palms(2, 0, impostors), rig.Palms(1, 9, 1))...)
		verdict, err := r.Verify(t.Context(), rig.Root(), patient)
		testenv.Must(t, err)
		testenv.Equal(t, "matched", verdict.Matched, want)
		testenv.Equal(t, "the sensor runs on", r.Palm.Running(), false)
	}
}

func TestFailuresLockUntilThePassword(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.EnrolPalm(other, 2)
	r.Palm.Feed(blank())
	_, err := r.Verify(t.Context(), rig.Root(), patient)
	testenv.Is(t, err, api.NoSample)
	r.Palm.Hold()
	_, err = r.Verify(t.Context(), rig.Root(), api.Request{User: user, Timeout: 500 * time.Millisecond})
	testenv.Equal(t, "an empty view gives an error", err != nil, true)
	testenv.Equal(t, "failures with nobody in view", failures(t, r), "0")

	r.Expect(user, 2, false)
	testenv.Equal(t, "failures", failures(t, r), "1")
	r.Expect(user, 1, true)
	testenv.Equal(t, "failures after a match", failures(t, r), "0")

	// The pause begins with the last of these, so a slow machine does not outlast it.
	for range 5 {
		r.Expect(user, 2, false)
	}
	r.Restart()
	opens := r.Palm.Opens()
	_, err = r.TryPalm(user, 1)
	testenv.Is(t, err, api.LockedOut)
	testenv.Equal(t, "sensor starts while locked", r.Palm.Opens(), opens)
	testenv.Is(t, r.ResetFailures(t.Context(), rig.Root(), user, rig.Secret(t, "wrong")), api.WrongPassword)
	_, err = r.TryPalm(user, 1)
	testenv.Is(t, err, api.LockedOut)
	r.Expect(other, 2, true)
	testenv.Must(t, r.ResetFailures(t.Context(), asUser, "", rig.Secret(t, rig.Password)))
	r.Expect(user, 1, true)
}

func TestNoCountMeansNoDecision(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	dir := filepath.Join(r.StateDir, "failures")
	// A dangling link reads as no failures, and cannot be written even by root.
	testenv.Must(t, errors.Join(os.RemoveAll(dir), os.Symlink("nowhere/at/all", dir)))
	matched, err := r.TryPalm(user, 1)
	testenv.Says(t, err, "cannot count the attempt")
	testenv.Equal(t, "matched", matched, false)
}

func TestTheSensorIsPinned(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.Palm.Swap("test:another")
	_, err := r.TryPalm(user, 1)
	testenv.Says(t, err, "enrolled on test:palm")
	// Nor does an enrolment on the new sensor bring the old one along.
	r.EnrolPalm(user, 2)
	r.Expect(user, 1, false)
}

func TestPolicyCells(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.Configure("[policy.palm]\nelevate = \"no\"\n")
	r.Expect(user, 1, true)
	_, err := r.Verify(t.Context(), rig.Root(), api.Request{User: user, Service: "sudo"})
	testenv.Says(t, err, "the policy does not let")
	r.Configure("[policy.palm]\nelevate = nope\n")
	_, err = r.TryPalm(user, 1)
	testenv.Says(t, err, "config.toml: line 2")
}

func TestTheTPMWorksWhileTheSensorStarts(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.Chip.Traffic()
	// Each waits for the other, so this ends only if they overlap.
	r.Palm.Hold()
	shown := false
	r.Chip.BeforeReply(func() {
		for !shown && !r.Palm.Running() {
			time.Sleep(time.Millisecond)
		}
		if !shown {
			shown = true
			r.Palm.Show(sensors.Frame{Image: rig.Probe(1)})
		}
	})
	verdict, err := r.Verify(t.Context(), rig.Root(), patient)
	testenv.Must(t, err)
	testenv.Equal(t, "matched", verdict.Matched, true)
	commands, _ := r.Chip.Traffic()
	testenv.Equal(t, "TPM commands", commands, 2)
}

func TestOneAttemptAtATimeOnASensor(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.Palm.Hold()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { _, err := r.Verify(ctx, rig.Root(), patient); done <- err }()
	testenv.Eventually(t, "the sensor started", r.Palm.Running)
	_, err := r.Verify(t.Context(), rig.Root(), patient)
	testenv.Is(t, err, api.Busy)
	cancel()
	testenv.Equal(t, "the cancelled attempt failed", <-done != nil, true)
	r.Expect(user, 1, true)
}

func TestGuardMemory(t *testing.T) {
	testenv.Must(t, daemon.GuardMemory())
	dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0)
	testenv.Must(t, err)
	testenv.Equal(t, "dumpable", dumpable, 0)
}
