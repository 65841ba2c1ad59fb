package daemon_test

import (
	"image"
	"strings"
	"testing"

	"keyprint/daemon"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

var greeter = api.Request{User: user, Service: "login", Timeout: api.MaxTimeout}

// login shows palms, and returns the password that came back, "no match" or the error.
func login(t *testing.T, r *rig.Rig, c daemon.Caller, req api.Request, palms ...uint64) string {
	var frames []image.Image
	for _, palm := range palms {
		frames = append(frames, rig.Probe(palm))
	}
	r.Palm.Feed(frames...)
	verdict, password, err := r.Login(t.Context(), c, req)
	defer password.Wipe()
	switch {
	case err != nil:
		return err.Error() + string(password.Expose())
	case !verdict.Matched:
		return "no match" + string(password.Expose())
	}
	return string(password.Expose())
}

func withKeyring(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	testenv.Must(t, r.StorePassword(t.Context(), asUser, "", rig.Secret(t, rig.Password), true))
	return r
}

func changePassword(t *testing.T, r *rig.Rig, to string) {
	script := r.Dir.In("check-password")
	testenv.Write(t, script, strings.ReplaceAll(string(testenv.Read(t, script)), rig.Password, to))
}

func TestOnlyAMatchInRootsLoginServiceGetsThePassword(t *testing.T) {
	r := withKeyring(t)
	elevating := greeter
	elevating.Service = "sudo"
	testenv.Equal(t, "login", login(t, r, rig.Root(), greeter, 1), rig.Password)
	testenv.Equal(t, "an impostor", login(t, r, rig.Root(), greeter, 2), "no match")
	testenv.Equal(t, "the user's own program", login(t, r, asUser, greeter, 1), "")
	testenv.Equal(t, "sudo", login(t, r, rig.Root(), elevating, 1), "")
	r.EnrolPalm(user, 2)
	testenv.Equal(t, "a later enrolment", login(t, r, rig.Root(), greeter, 2), rig.Password)
	testenv.Equal(t, "enrolments", listed(t, r), "[palm.1 palm.2]")
	testenv.Must(t, r.ForgetPassword(t.Context(), asUser, ""))
	testenv.Must(t, r.StorePassword(t.Context(), asUser, "", rig.Secret(t, rig.Password), false))
	testenv.Equal(t, "once it is forgotten", login(t, r, rig.Root(), greeter, 1), "")
}

func TestAPasswordIsStoredOnlyWhereItIsSafe(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	store := func(text string) error { return r.StorePassword(t.Context(), asUser, "", rig.Secret(t, text), true) }
	testenv.Is(t, store(rig.Password), api.NotEnrolled)
	r.EnrolPalm(user, 1)
	testenv.Is(t, store("wrong"), api.WrongPassword)
	r.Configure(`key_store = "file"`)
	testenv.Says(t, store(rig.Password), "needs a TPM")
	r.Configure("")
	r.Computer.Volumes = nil
	testenv.Says(t, store(rig.Password), "only on an encrypted volume")
	testenv.Equal(t, "login", login(t, r, rig.Root(), greeter, 1), "")
}

func TestAChangedPasswordIsKeptCurrent(t *testing.T) {
	r := withKeyring(t)
	changePassword(t, r, "new")
	testenv.Must(t, r.StorePassword(t.Context(), rig.Root(), user, rig.Secret(t, "new"), false))
	testenv.Equal(t, "login", login(t, r, rig.Root(), greeter, 1), "new")
}

func TestAStalePasswordIsNeverSent(t *testing.T) {
	r := withKeyring(t)
	changePassword(t, r, "new")
	testenv.Equal(t, "login", login(t, r, rig.Root(), greeter, 1), "")
	state, err := r.KeyringState(asUser, "")
	testenv.Must(t, err)
	testenv.Equal(t, "the state", state, api.KeyringStale)
	testenv.Must(t, r.ResetFailures(t.Context(), rig.Root(), user, rig.Secret(t, "new")))
	testenv.Equal(t, "after a typed password", login(t, r, rig.Root(), greeter, 1), "new")
}

func TestNobodyIsLoggedInToALockedHome(t *testing.T) {
	r := withKeyring(t)
	const refusal = "your home opens only with your password"
	locked := greeter
	locked.HomeLocked = true
	testenv.Equal(t, "with the password", login(t, r, rig.Root(), locked, 1), rig.Password)
	_, err := r.Verify(t.Context(), rig.Root(), locked)
	testenv.Says(t, err, refusal)
	changePassword(t, r, "new")
	testenv.Equal(t, "with a stale one", login(t, r, rig.Root(), locked, 1), refusal)
	opens := r.Palm.Opens()
	testenv.Equal(t, "with none", login(t, r, rig.Root(), locked, 1), refusal)
	testenv.Equal(t, "sensor starts", r.Palm.Opens(), opens)
}

func TestAnyTwoOfThree(t *testing.T) {
	t.Parallel()
	l := &laptop{Rig: rig.New(t), t: t}
	l.Configure("[need]\nlogin = 2\ndisk = 2\n")
	l.EnrolPalm(user, 1)
	testenv.Equal(t, "one enrolment", login(t, l.Rig, rig.Root(), greeter, 1), "the policy needs 2 different enrolments for this, and nobody has 1 that count")
	l.EnrolPalm(user, 2)
	l.EnrolPalm(user, 3)
	testenv.Must(t, l.StorePassword(t.Context(), asUser, "", rig.Secret(t, rig.Password), true))
	testenv.Must(t, l.seal(""))
	for _, c := range []struct {
		palms  []uint64
		enough bool
	}{{[]uint64{1}, false}, {[]uint64{1, 2}, true}, {[]uint64{2, 2}, false}, {[]uint64{3, 9}, false}, {[]uint64{3, 3, 3, 3, 3, 3, 9, 1}, true}} {
		testenv.Equal(t, "login", login(t, l.Rig, rig.Root(), greeter, c.palms...), map[bool]string{false: "no match", true: rig.Password}[c.enough])
		l.opensTo(c.enough, c.palms...)
	}
}
