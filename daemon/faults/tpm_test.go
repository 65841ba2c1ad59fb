package faults_test

import (
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-tpm/tpm2"

	"keyprint/daemon"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/tpm"
)

// faultyTPM returns a machine, and what sets the fault on its TPM's wire. Nil mends it.
func faultyTPM(t *testing.T) (*rig.Rig, func(testenv.Fault)) {
	t.Parallel()
	r := rig.New(t)
	var current atomic.Pointer[testenv.Fault]
	current.Store(new(testenv.Fault))
	rebuild(r, func(o *daemon.Options) {
		o.TPM = r.Chip.Faulty(func(command tpm2.TPMCC) (tpm2.TPMRC, error) {
			if fault := *current.Load(); fault != nil {
				return fault(command)
			}
			return tpm2.TPMRCSuccess, nil
		})
	})
	return r, func(f testenv.Fault) { current.Store(&f) }
}

func TestStressASlowTPMIsInTimeForEverything(t *testing.T) {
	r, set := faultyTPM(t)
	var commands atomic.Int32
	delay := time.Duration(testenv.Times(0, 300)) * time.Millisecond
	set(func(tpm2.TPMCC) (tpm2.TPMRC, error) {
		commands.Add(1)
		time.Sleep(delay)
		return tpm2.TPMRCSuccess, nil
	})
	// The quick form counts commands, so that a busy machine cannot fail it.
	costs := func(what string, most int32) {
		t.Helper()
		if n := commands.Swap(0); n > most {
			t.Errorf("%s took %d commands, want at most %d", what, n, most)
		} else {
			t.Log(what, n)
		}
	}
	login := serve(t, r)
	r.EnrolPalm(user, 1)
	costs("the first enrolment", 8)
	r.EnrolPalm(user, 2)
	costs("another", 6)
	testenv.Must(t, r.StorePassword(t.Context(), rig.Root(), user, rig.Secret(t, rig.Password), true))
	costs("storing the password", 4)
	testenv.Equal(t, "the login", login(1), byPalm)
	costs("a login with the keyring", 4)
	testenv.Must(t, remove(t, r, user, "palm.2"))
	costs("a removal", 6)
	r.Chip.Reboot(t)
	testenv.Equal(t, "the login", login(1), byPalm)
	costs("a login after hibernation", 7)
	testenv.Equal(t, "the removed palm", login(2), byPassword)
}

func TestABusyTPMIsWaitedFor(t *testing.T) {
	r, set := faultyTPM(t)
	r.EnrolPalm(user, 1)
	for _, code := range []tpm2.TPMRC{
		tpm2.TPMRCRetry, tpm2.TPMRCYielded, tpm2.TPMRCTesting, tpm2.TPMRCNVRate, tpm2.TPMRCNVUnavailable,
		tpm2.TPMRCObjectMemory, tpm2.TPMRCSessionMemory, tpm2.TPMRCSessionHandles,
	} {
		// Each command is taken at its third sending.
		var sent atomic.Int32
		set(func(tpm2.TPMCC) (tpm2.TPMRC, error) {
			if sent.Add(1)%3 != 0 {
				return code, nil
			}
			return tpm2.TPMRCSuccess, nil
		})
		testenv.Must(t, r.StorePassword(t.Context(), rig.Root(), user, rig.Secret(t, rig.Password), true))
		r.Expect(user, 1, true)
		testenv.Equal(t, fmt.Sprint("sessions after ", code), len(r.Chip.Handles(t, tpm2.TPMHTHMACSession)), 0)
	}
}

func TestATPMThatFailsAndComesBack(t *testing.T) {
	always := func(code tpm2.TPMRC, err error) testenv.Fault {
		return func(tpm2.TPMCC) (tpm2.TPMRC, error) { return code, err }
	}
	for name, c := range map[string]struct {
		fault testenv.Fault
		says  string
	}{
		"out of handles": {always(tpm2.TPMRCSessionHandles, nil), "the TPM is busy"},
		"locked out":     {always(tpm2.TPMRCLockout, nil), "TPM_RC_LOCKOUT"},
		"failed":         {always(tpm2.TPMRCFailure, nil), "TPM_RC_FAILURE"},
		"gone":           {always(0, syscall.ENODEV), "no such device"},
	} {
		t.Run(name, func(t *testing.T) {
			r, set := faultyTPM(t)
			login := serve(t, r)
			r.EnrolPalm(user, 1)
			set(c.fault)
			testenv.Equal(t, "the login", login(1), byPassword)
			testenv.Says(t, remove(t, r, user, "all"), "nothing was removed", c.says)
			testenv.Equal(t, "failures", failures(r.Dir, userUID), 0)
			set(nil)
			r.Expect(user, 2, false)
			r.Expect(user, 1, true)
		})
	}
}

func TestAWireThatBreaksAtAnyCommandLosesNothing(t *testing.T) {
	r, set := faultyTPM(t)
	r.EnrolPalm(user, 1)
	for good, err := int32(0), os.ErrInvalid; err != nil; good++ {
		var sent atomic.Int32
		testenv.Must(t, r.StorePassword(t.Context(), rig.Root(), user, rig.Secret(t, rig.Password), true))
		set(func(tpm2.TPMCC) (tpm2.TPMRC, error) {
			if sent.Add(1) > good {
				return 0, syscall.EIO
			}
			return tpm2.TPMRCSuccess, nil
		})
		err = r.ForgetPassword(t.Context(), rig.Root(), user)
		set(nil)
		r.Expect(user, 1, true)
		testenv.Equal(t, "NV indices", len(r.Chip.Handles(t, tpm2.TPMHTNVIndex)), 1)
		testenv.Equal(t, "objects", len(r.Chip.Handles(t, tpm2.TPMHTTransient)), 1)
	}
}

func TestWhatAClearedTPMLeftDoesNotStandInTheWay(t *testing.T) {
	r, _ := faultyTPM(t)
	login := serve(t, r)
	r.EnrolPalm(user, 1)
	r.EnrolPalm(user, 2)
	r.Chip.Clear(t)
	testenv.Equal(t, "the login", login(1), byPassword)
	r.EnrolPalm(user, 1)
	testenv.Equal(t, "enrolments", listed(t, r), "palm.1")
	r.Expect(user, 2, false)
	r.Expect(user, 1, true)
}

func TestMeasurementsDuringABootDoNotStopIt(t *testing.T) {
	l := newLaptop(t)
	left := 5
	l.chip = l.Chip.Faulty(func(command tpm2.TPMCC) (tpm2.TPMRC, error) {
		if command == tpm2.TPMCCUnseal && left > 0 {
			left--
			l.Chip.Measure(t, 10, "a kernel module")
		}
		return tpm2.TPMRCSuccess, nil
	})
	l.opensToPalm()
	testenv.Equal(t, "measurements to come", left, 0)
}

func TestRemovingAnEnrolmentRevokesADiskWhoseStateIsDamaged(t *testing.T) {
	l := newLaptop(t)
	overwrite(t, l.Dir.In("state", "tpm", "records", "4294967295", "disk."+uuid+".kps"), []byte("rubbish"))
	l.opensToPalm()
	testenv.Must(t, remove(t, l.Rig, user, "all"))
	_, err := l.boot(l.token, 1)
	testenv.Is(t, err, tpm.ErrRevoked)
	testenv.Equal(t, "the disk", l.state(), api.DiskRevoked)
}
