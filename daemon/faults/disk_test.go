package faults_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"keyprint/daemon/lockout"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

const insideEnv = "KEYPRINT_TEST_NAMESPACE"

// onSmallDisk runs the test again in a mount namespace of its own, with the state on a tmpfs.
func onSmallDisk(t *testing.T, test func(r *rig.Rig, login func(uint64) string)) {
	t.Parallel()
	if os.Getenv(insideEnv) == "" {
		cmd := exec.Command("unshare", "--map-root-user", "--mount", os.Args[0], "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), insideEnv+"=1")
		testenv.Must(t, run(cmd))
		return
	}
	r := rig.New(t)
	testenv.Must(t, os.Mkdir(r.StateDir, 0o700))
	testenv.Must(t, syscall.Mount("tmpfs", r.StateDir, "tmpfs", 0, "size=1m"))
	t.Cleanup(func() { testenv.Must(t, syscall.Unmount(r.StateDir, syscall.MNT_DETACH)) })
	r.EnrolPalm(user, 1)
	r.EnrolPalm(user, 2)
	r.EnrolPalm(other, 3)
	test(r, serve(t, r))
}

func enrolAnother(t *testing.T, r *rig.Rig, palm uint64) error {
	r.Palm.Feed(rig.Palms(palm, 0, 3)...)
	_, err := r.Enrol(t.Context(), rig.Root(), api.EnrolRequest{User: user, Trait: "palm", Sensor: "palm"}, rig.Secret(t, rig.Password))
	return err
}

func TestAFullDisk(t *testing.T) {
	onSmallDisk(t, func(r *rig.Rig, login func(uint64) string) {
		path := recordPath(r.Dir, userUID, "palm.2")
		backup := testenv.Read(t, path)
		testenv.Must(t, os.Remove(r.Dir.In("state", "failures", fmt.Sprint(otherUID))))
		testenv.Is(t, os.WriteFile(r.Dir.In("state", "ballast"), make([]byte, 2<<20), 0o600), syscall.ENOSPC)

		testenv.Equal(t, "a wrong palm", login(4), byPassword)
		testenv.Equal(t, "failures", failures(r.Dir, userUID), 1)
		r.Expect(user, 1, true)
		// With no room for a first count there is no verdict, whichever it would be.
		for _, palm := range []uint64{3, 4} {
			_, err := r.TryPalm(other, palm)
			testenv.Says(t, err, "cannot count the attempt", "no space left")
		}
		testenv.Is(t, enrolAnother(t, r, 4), syscall.ENOSPC)
		testenv.Is(t, enrolAnother(t, r, 2), syscall.ENOSPC)
		r.Expect(user, 2, true)

		// The failed replacement has left a rotation that cannot finish until something goes.
		testenv.Must(t, remove(t, r, user, "palm.2"))
		testenv.Equal(t, "temporary files", temporaryFiles(t, r.Dir), 0)
		testenv.Must(t, os.Remove(r.Dir.In("state", "ballast")))
		overwrite(t, path, backup)
		r.Expect(user, 2, false)
		r.Expect(user, 1, true)
		r.Expect(other, 3, true)
	})
}

func TestAReadOnlyDisk(t *testing.T) {
	onSmallDisk(t, func(r *rig.Rig, login func(uint64) string) {
		testenv.Must(t, syscall.Mount("", r.StateDir, "", syscall.MS_REMOUNT|syscall.MS_BIND|syscall.MS_RDONLY, ""))
		testenv.Equal(t, "the login", login(1), byPassword)
		for _, palm := range []uint64{1, 4} {
			_, err := r.TryPalm(user, palm)
			testenv.Says(t, err, "cannot count the attempt", "read-only")
		}
		testenv.Is(t, enrolAnother(t, r, 4), syscall.EROFS)
		testenv.Is(t, remove(t, r, user, "palm.2"), syscall.EROFS)

		testenv.Must(t, syscall.Mount("", r.StateDir, "", syscall.MS_REMOUNT|syscall.MS_BIND, ""))
		r.Expect(user, 4, false)
		r.Expect(user, 1, true)
		r.Expect(user, 2, true)
		r.Expect(other, 3, true)
	})
}

// The machine's own clock is left alone: inside synctest, Go's starts in 2000 and leaps over each sleep.
func TestMovingTheClockNeitherLiftsAPauseNorAgesARecord(t *testing.T) {
	t.Parallel()
	const century = 100 * 365 * 24 * time.Hour
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	at := func(since2000 time.Duration, f func()) {
		synctest.Test(t, func(*testing.T) {
			time.Sleep(since2000)
			walk(t, r.Dir, func(path string) { _ = os.Chtimes(path, time.Now(), time.Now()) })
			f()
		})
	}
	// Five failures are worth a pause of 15 seconds, which each round starts afresh.
	counter := lockout.New(r.Dir.In("state", "failures"), lockout.Now)
	for _, moved := range []time.Duration{0, century} {
		testenv.Must(t, counter.Reset(otherUID))
		at(century-moved, func() {
			for range lockout.PauseAfter {
				_ = counter.Charge(otherUID) // the pause shows that they counted
			}
		})
		var err error
		at(moved, func() { _, err = counter.Failures(otherUID) })
		testenv.Says(t, err, "or wait")
		r.Expect(user, 2, false)
		r.Expect(user, 1, true)
	}
}
