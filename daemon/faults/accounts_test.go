package faults_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"keyprint/internal/api"
	"keyprint/internal/layout"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

const deleted = "no-such-account"

// inherited returns a machine whose user has the uid of a deleted account, which left a palm and a stored password.
func inherited(t *testing.T) (r *rig.Rig, stored func() int) {
	t.Parallel()
	r = rig.New(t)
	r.EnrolPalm(user, 1)
	s := storeOf(r)
	entries, err := s.Unseal(t.Context(), store.Owner{Name: user, UID: userUID}, func(record.Meta) bool { return true })
	testenv.Must(t, err)
	defer entries.Wipe()
	palm := entries[0].Open
	palm.User = deleted
	password := &record.Open{User: deleted, UID: userUID, Trait: "keyring", Name: "on", Secret: secret.New(record.KeySize)}
	defer password.Wipe()
	testenv.Must(t, s.Put(t.Context(), palm))
	testenv.Must(t, s.Aside().Put(t.Context(), password))
	return r, func() int {
		aside, err := s.Aside().List(store.Owner{Name: deleted, UID: userUID})
		testenv.Must(t, err)
		return len(aside)
	}
}

func TestAReusedUIDInheritsNothing(t *testing.T) {
	r, _ := inherited(t)
	_, err := r.TryPalm(user, 1)
	testenv.Says(t, err, "belongs to another account")
	r.EnrolPalm(user, 2)
	r.Expect(user, 1, false)
	r.Expect(user, 2, true)
	state, err := r.KeyringState(rig.Root(), user)
	testenv.Equal(t, "the keyring", fmt.Sprint(state, " ", err), api.KeyringOff+" <nil>")
}

func TestRootRemovesWhatADeletedAccountLeft(t *testing.T) {
	for _, name := range []string{deleted, fmt.Sprint(userUID)} {
		t.Run(name, func(t *testing.T) {
			r, stored := inherited(t)
			_, err := r.Remove(t.Context(), rig.Caller(otherUID), name, "all")
			testenv.Is(t, err, api.UnknownUser)
			testenv.Must(t, r.ForgetPassword(t.Context(), rig.Root(), name))
			testenv.Equal(t, "stored passwords", stored(), 0)
			testenv.Must(t, remove(t, r, name, "all"))
			testenv.Equal(t, "enrolments", listed(t, r), "")
		})
	}
}

func TestUserdelTakesTheRecordsOfADeletedAccountOnly(t *testing.T) {
	r, stored := inherited(t)
	r.EnrolPalm(other, 2)
	r.Serve()
	// Under --prefix, userdel deletes from another system an account that may live on here.
	for _, name := range []string{other, deleted, "never-enrolled"} {
		hook := exec.Command(filepath.Join(testenv.Root(), "packaging", "userdel", "keyprint"))
		hook.Env = []string{"ACTION=userdel", "SUBJECT=" + name, layout.SandboxEnv + "=" + string(r.Dir), "PATH=" + testenv.Bin(t) + ":" + os.Getenv("PATH")}
		testenv.Must(t, run(hook))
	}
	testenv.Equal(t, "stored passwords", stored(), 0)
	testenv.Equal(t, "the deleted account's enrolments", listed(t, r), "")
	r.Expect(other, 2, true)
}

func TestADeletedAccountsNameSparesTheUIDsNextHolder(t *testing.T) {
	r, _ := inherited(t)
	r.Palm.Feed(rig.Palms(2, 0, 3)...)
	_, err := r.Enrol(t.Context(), rig.Root(), api.EnrolRequest{User: user, Trait: "palm", Sensor: "palm", Name: "left"}, rig.Secret(t, rig.Password))
	testenv.Must(t, err)
	testenv.Must(t, remove(t, r, deleted, "all"))
	testenv.Equal(t, "enrolments", listed(t, r), "palm.left")
	r.Expect(user, 2, true)
}
