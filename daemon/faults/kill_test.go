package faults_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/store"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

// An assassin kills at random moments, until enough have landed inside an operation.
type assassin struct {
	t     *testing.T
	rng   *rand.Rand
	left  int
	span  time.Duration // about how long the operation takes
	tally map[string]int
}

func newAssassin(t *testing.T, quick int) *assassin {
	a := &assassin{t: t, rng: rand.New(rand.NewPCG(7, uint64(len(t.Name())))), left: testenv.Times(quick, 200), tally: map[string]int{}}
	t.Cleanup(func() { t.Log(a.tally) })
	return a
}

// strike returns whether the operation finished. The first is left alone, and timed.
func (a *assassin) strike(operation func() error, kill func()) (finished bool) {
	start, done := time.Now(), make(chan error, 1)
	go func() { done <- operation() }()
	var moment <-chan time.Time
	if a.span > 0 {
		// The larger of two favours the end, where the writes are.
		moment = time.After(max(time.Duration(a.rng.Int64N(int64(a.span))), time.Duration(a.rng.Int64N(int64(a.span)))))
	}
	select {
	case err := <-done:
		testenv.Must(a.t, err)
		a.span, finished = time.Since(start), true
		kill()
	case <-moment:
		kill()
		finished = <-done == nil
	}
	if a.count("too late", finished); !finished {
		a.count("landed", true)
		a.left--
		a.span += a.span / 10 // until one comes too late again
	}
	return finished
}

func (a *assassin) count(what string, happened bool) {
	if happened {
		a.tally[what]++
	}
}

// A victim is a machine on which the user has a palm and a stored password, among other users.
type victim struct {
	*machine
	*assassin
	t         *testing.T
	others    []store.Owner
	passwords []string // of which one is stored
}

func newVictim(t *testing.T, quick int) *victim {
	v := &victim{machine: newMachine(t), assassin: newAssassin(t, quick), t: t, passwords: []string{rig.Password}}
	testenv.Must(t, v.enrolment(user, 1)())
	testenv.Must(t, v.StorePassword(t.Context(), user, rig.Secret(t, rig.Password), true))
	v.others = v.crowd(3)
	return v
}

func (v *victim) enrolment(name string, palm uint64) func() error {
	v.show(palm, 0, 1, 2)
	return func() error {
		_, err := v.Enrol(v.t.Context(), api.EnrolRequest{User: name, Trait: "palm", Sensor: "palm"}, rig.Secret(v.t, rig.Password))
		return err
	}
}

// suffer kills the daemon in an operation, starts another, and checks what must hold whatever the operation was.
func (v *victim) suffer(operation func() error) (finished bool) {
	t := v.t
	finished = v.strike(operation, v.kill)
	v.count("left two keys", v.rotating())
	v.count("left a temporary file", temporaryFiles(t, v.Sandbox.Sandbox) > 0)
	testenv.Equal(t, "a login with no daemon", logIn(t, v.Sandbox.Sandbox, user), byPassword)

	v.start()
	v.show(1, 100)
	verdict, password, err := v.Login(t.Context(), api.Request{User: user, Service: "login", Timeout: api.MaxTimeout})
	testenv.Must(t, err)
	defer password.Wipe()
	if !verdict.Matched || !slices.Contains(v.passwords, string(password.Expose())) {
		t.Fatalf("the login gave %v and the password %q, want one of %q", verdict, password.Expose(), v.passwords)
	}
	v.passwords = []string{string(password.Expose())}
	testenv.Equal(t, "the old key outlived a login", v.rotating(), false)
	for _, owner := range v.others {
		testenv.Equal(t, owner.Name, fmt.Sprint(v.opened(owner)), "map[palm.1:<nil>]")
	}
	if n := temporaryFiles(t, v.Sandbox.Sandbox); n > 1 {
		t.Fatalf("%d temporary files have piled up", n)
	}
	return finished
}

var otherOwner = store.Owner{Name: other, UID: otherUID}

// revoked puts an old copy of the other user's record back for a moment.
func (v *victim) revoked(old []byte) bool {
	path := recordPath(v.Sandbox.Sandbox, otherUID, "palm.1")
	_ = os.Rename(path, path+"~") // there may be none
	overwrite(v.t, path, old)
	fate := v.opened(otherOwner)["palm.1"]
	testenv.Must(v.t, os.Remove(path))
	_ = os.Rename(path+"~", path)
	return errors.Is(fate, store.ErrRevoked)
}

func TestStressKilledInAnEnrolment(t *testing.T) {
	v := newVictim(t, 3)
	testenv.Must(t, v.enrolment(other, 2)())
	for v.left > 0 {
		// Every other enrolment is a first one, and the rest replace it.
		if v.left%2 == 0 {
			_, _ = v.Remove(t.Context(), other, "all") // there may be none
		}
		old, _ := os.ReadFile(recordPath(v.Sandbox.Sandbox, otherUID, "palm.1"))
		finished := v.suffer(v.enrolment(other, 2))
		if now := fmt.Sprint(v.opened(otherOwner)); now != "map[palm.1:<nil>]" && (finished || old != nil || now != "map[]") {
			t.Fatalf("the enrolments are %s", now)
		}
		if finished && old != nil && !v.revoked(old) {
			t.Fatal("the replaced record still opens")
		}
	}
	testenv.Equal(t, "NV indices", v.indices(), 1)
}

func TestStressKilledInARemoval(t *testing.T) {
	v := newVictim(t, 4)
	for v.left > 0 {
		if len(v.opened(otherOwner)) == 0 {
			testenv.Must(t, v.enrolment(other, 2)())
		}
		old := testenv.Read(t, recordPath(v.Sandbox.Sandbox, otherUID, "palm.1"))
		finished := v.suffer(func() error {
			_, err := v.Remove(t.Context(), other, "palm.1")
			return err
		})
		now := fmt.Sprint(v.opened(otherOwner))
		whole, gone := now == "map[palm.1:<nil>]", now == "map[]" && v.revoked(old)
		if v.count("removed unacknowledged", gone && !finished); !gone && (finished || !whole) {
			t.Fatalf("the record is neither whole nor revoked: %s", now)
		}
	}
	testenv.Equal(t, "NV indices", v.indices(), 1)
}

func TestStressKilledInAnAttempt(t *testing.T) {
	v := newVictim(t, 3)
	testenv.Must(t, v.enrolment(other, 2)())
	for v.left > 0 {
		if failures(v.Sandbox.Sandbox, otherUID) == 4 {
			testenv.Must(t, v.ResetFailures(t.Context(), other, rig.Secret(t, rig.Password)))
		}
		before := failures(v.Sandbox.Sandbox, otherUID)
		v.show(3, 100, 101)
		finished := v.suffer(func() error {
			verdict, err := v.Verify(t.Context(), api.Request{User: other, Service: "login", Timeout: api.MaxTimeout})
			if verdict.Matched {
				t.Error("a wrong palm matched")
			}
			return err
		})
		added := failures(v.Sandbox.Sandbox, otherUID) - before
		if v.count("counted with no verdict", added == 1 && !finished); added != 1 && (finished || added != 0) {
			t.Fatalf("the failure count moved by %d", added)
		}
	}
}

func TestStressKilledInAPasswordChange(t *testing.T) {
	v := newVictim(t, 4)
	for i := 0; v.left > 0; i++ {
		changed := fmt.Sprint("password ", i)
		v.passwords = append(v.passwords, changed)
		if v.suffer(func() error { return v.StorePassword(t.Context(), user, rig.Secret(t, changed), false) }) {
			testenv.Equal(t, "the stored password", v.passwords[0], changed)
		}
	}
}

func TestStressKilledInAReseal(t *testing.T) {
	v, volume := newVictim(t, 2), testenv.NewVolume(t)
	luks := func(verb string) error { return run(keyprint(t.Context(), t, v.Sandbox.Sandbox, "luks", verb, volume)) }
	testenv.Must(t, luks("add"))
	for v.left > 0 {
		v.suffer(func() error { return luks("reseal") })
		v.count("left two tokens", checkHeader(t, volume) > 1)
		if n := v.indices(); n > 3 {
			t.Fatalf("%d NV indices have piled up", n)
		}
	}
	testenv.Must(t, luks("reseal"))
	testenv.Equal(t, "tokens", checkHeader(t, volume), 1)
	testenv.Equal(t, "NV indices", v.indices(), 2)
	v.show(1, 100)
	testenv.Must(t, luks("test"))
}
