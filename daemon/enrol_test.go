package daemon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"keyprint/internal/api"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/tpm"
	"keyprint/tpm/swtpm"
)

func listed(t *testing.T, r *rig.Rig) string {
	t.Helper()
	list, err := r.List(rig.Root(), user)
	testenv.Must(t, err)
	var ids []string
	for _, e := range list {
		ids = append(ids, e.ID)
	}
	return fmt.Sprint(ids)
}

func firstRecord(r *rig.Rig) string {
	return filepath.Join(r.StateDir, "tpm", "records", "65534", "palm.1.kpr")
}

func TestAnotherPalmIsAddedAndTheSamePalmReplaced(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	testenv.Equal(t, "first", r.EnrolPalm(user, 1), "palm.1")
	old := testenv.Read(t, firstRecord(r))
	testenv.Equal(t, "second", r.EnrolPalm(user, 2), "palm.2")
	testenv.Equal(t, "the first again", r.EnrolPalm(user, 1), "palm.1")
	testenv.Equal(t, "enrolments", listed(t, r), "[palm.1 palm.2]")
	r.Expect(user, 1, true)

	testenv.Write(t, firstRecord(r), string(old))
	r.Expect(user, 1, false)
	r.Expect(user, 2, true)
}

func TestRemovedStaysRemoved(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.EnrolPalm(other, 2)
	backup := testenv.Read(t, firstRecord(r))
	for _, which := range []string{"", "face", "palm.2", "../2/palm.1"} {
		_, err := r.Remove(t.Context(), asUser, "", which)
		testenv.Is(t, err, api.NotEnrolled)
	}
	_, err := r.Remove(t.Context(), asUser, "", "Palm")
	testenv.Must(t, err)
	testenv.Equal(t, "enrolments", listed(t, r), "[]")
	testenv.Write(t, firstRecord(r), string(backup))
	_, err = r.TryPalm(user, 1)
	testenv.Says(t, err, "palm.1", "revoked")
	r.Expect(other, 2, true)
}

func TestABadEnrolmentChangesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	before := testenv.Read(t, firstRecord(r))
	enrol := func(req api.EnrolRequest) error {
		_, err := r.Enrol(t.Context(), asUser, req, rig.Secret(t, rig.Password))
		return err
	}
	for _, req := range []api.EnrolRequest{{Trait: "ear"}, {Trait: "palm", Name: "../x"}, {Trait: "palm", Name: "a\x1bb"}, {Trait: "palm", Sensor: "iris"}} {
		testenv.Is(t, enrol(req), api.Invalid)
	}
	r.Palm.Feed(rig.Probe(2), blank())
	testenv.Says(t, enrol(api.EnrolRequest{Trait: "palm", Name: "1"}), "needs 3 good samples and got 1")
	r.Palm.Feed(rig.Probe(2), rig.Probe(3), rig.Probe(4))
	testenv.Is(t, enrol(api.EnrolRequest{Trait: "palm", Name: "1"}), api.NoSample)
	testenv.Equal(t, "the record", string(testenv.Read(t, firstRecord(r))), string(before))
}

func TestADamagedRecordSparesTheOthers(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	testenv.Must(t, os.Truncate(firstRecord(r), 100))
	_, err := r.TryPalm(user, 1)
	testenv.Says(t, err, "palm.1: the record is damaged")
	testenv.Equal(t, "the next name", r.EnrolPalm(user, 2), "palm.2")
	r.Expect(user, 2, true)
}

func TestAClearedTPMNeedsOnlyANewEnrolment(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.Chip.Clear(t)
	_, err := r.TryPalm(user, 1)
	testenv.Says(t, err, "cleared", "enrol again")
	r.EnrolPalm(user, 1)
	testenv.Equal(t, "enrolments", listed(t, r), "[palm.1]")
	r.Expect(user, 1, true)
}

func TestWithNoTPMOnlyTheAdministratorsChoiceEnrols(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	*r.TPM = *tpm.New(swtpm.Opener(t.TempDir(), nil))
	_, err := r.Enrol(t.Context(), asUser, api.EnrolRequest{Trait: "palm"}, rig.Secret(t, rig.Password))
	testenv.Is(t, err, tpm.ErrAbsent)
	testenv.Equal(t, "sensor starts", r.Palm.Opens(), 0)
	r.Configure(`key_store = "file"`)
	r.EnrolPalm(user, 1)
	r.Expect(user, 1, true)
}
