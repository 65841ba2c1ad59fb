package daemon_test

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-tpm/tpm2"

	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/models/hand/handtest"
	"keyprint/sensors"
	"keyprint/tpm"
)

const uuid = "0f0e0d0c-0b0a-0908-0706-050403020100"

// A laptop has one disk, whose token and passphrase the test holds.
type laptop struct {
	*rig.Rig
	t          *testing.T
	token      []byte
	passphrase string
}

func newLaptop(t *testing.T) *laptop {
	t.Parallel()
	l := &laptop{Rig: rig.New(t), t: t}
	l.EnrolPalm(user, 1)
	testenv.Must(t, l.seal(""))
	return l
}

func (l *laptop) seal(pin string) error {
	token, passphrase, err := l.SealDisk(l.t.Context(), rig.Root(), api.DiskRequest{User: user, UUID: uuid, Device: "disk"}, rig.Secret(l.t, pin))
	if err != nil {
		return err
	}
	defer passphrase.Wipe()
	l.token, l.passphrase = token, string(passphrase.Expose())
	return l.CommitDisk(l.t.Context(), rig.Root(), uuid)
}

// boot does what the early-boot agent does, after whatever was measured.
func (l *laptop) boot(pin string, sensor *rig.Sensor, frames ...image.Image) (opened bool, err error) {
	token, err := disk.Parse(l.token)
	if err != nil {
		return false, err
	}
	chip := l.Chip.Chip()
	o, err := token.Open(l.t.Context(), chip, rig.Secret(l.t, pin))
	testenv.Must(l.t, chip.CloseDoor(l.t.Context()))
	if err != nil {
		return false, err
	}
	defer o.Wipe()
	sensor.Feed(frames...)
	passphrase, err := o.Unlock(l.t.Context(), l.Library, []sensors.Sensor{sensor}, func(api.Progress) {})
	defer passphrase.Wipe()
	if passphrase != nil {
		testenv.Equal(l.t, "the passphrase", string(passphrase.Expose()), l.passphrase)
	}
	return passphrase != nil, err
}

func (l *laptop) reboot(pin string, palms ...uint64) (bool, error) {
	l.Chip.Reboot(l.t)
	var frames []image.Image
	for _, palm := range palms {
		frames = append(frames, rig.Probe(palm))
	}
	return l.boot(pin, l.Palm, frames...)
}

func (l *laptop) opensTo(want bool, palms ...uint64) {
	l.t.Helper()
	opened, err := l.reboot("", palms...)
	testenv.Must(l.t, err)
	testenv.Equal(l.t, fmt.Sprint("opened to ", palms), opened, want)
}

func (l *laptop) is(state string) {
	l.t.Helper()
	list, err := l.ListDisks(l.t.Context(), rig.Root())
	testenv.Must(l.t, err)
	testenv.Equal(l.t, list[0].Detail, list[0].State, state)
}

func TestADiskOpensOnlyInItsOwnBootAndOnlyOnce(t *testing.T) {
	l := newLaptop(t)
	l.is(api.DiskReady)
	l.opensTo(false, 2)
	l.opensTo(true, 1)
	_, wire := l.Chip.Traffic()
	testenv.Equal(t, "the passphrase shows", bytes.Contains(append(wire, l.token...), []byte(l.passphrase)), false)

	// Whatever runs after the agent, a swapped-in root for one, finds the door closed.
	_, err := l.boot("", l.Palm, rig.Probe(1))
	testenv.Is(t, err, tpm.ErrOtherBoot)
	l.Palm.Feed(rig.Probe(1))
	matched, passphrase, err := l.TestDisk(t.Context(), rig.Root(), uuid, l.token, patient)
	testenv.Must(t, err)
	testenv.Equal(t, "a test matches but has no key", matched && passphrase == nil, true)

	for _, pcr := range []int{0, 2, 4, 7, 8, 9, 12} {
		l.Chip.Reboot(t)
		l.Chip.Measure(t, pcr, "something else")
		_, err := l.boot("", l.Palm, rig.Probe(1))
		testenv.Is(t, err, tpm.ErrOtherBoot)
	}
}

func TestABootWithoutTheAgentIsNeverSealedTo(t *testing.T) {
	l := newLaptop(t)
	l.Computer.Agent = nil
	testenv.Must(t, l.seal(""))
	l.is(api.DiskWaiting)
	_, err := l.reboot("", 1)
	testenv.Is(t, err, tpm.ErrOtherBoot)
}

func TestAResealAfterAnUpdateNeedsNoSampleAndRevokesTheOld(t *testing.T) {
	l := newLaptop(t)
	old := *l
	update := func() { l.Chip.Reboot(t); l.Chip.Measure(t, 9, "a new initramfs") }
	update()
	var err error
	l.Computer.Agent.PCRs, err = l.Chip.Chip().ReadPCRs(t.Context())
	testenv.Must(t, err)
	l.is(api.DiskStale)
	opens := l.Palm.Opens()
	testenv.Must(t, l.seal(""))
	l.is(api.DiskReady)
	testenv.Equal(t, "sensor starts", l.Palm.Opens(), opens)
	testenv.Equal(t, "the passphrase is fresh", l.passphrase != old.passphrase, true)
	testenv.Equal(t, "NV indices", len(l.Chip.Handles(t, tpm2.TPMHTNVIndex)), 2)

	update()
	opened, err := l.boot("", l.Palm, rig.Probe(1))
	testenv.Must(t, err)
	testenv.Equal(t, "opened", opened, true)
	// Nor does the old token come back when its index is used again.
	for range 2 {
		_, err = old.reboot("", 1)
		testenv.Is(t, err, tpm.ErrRevoked)
		testenv.Must(t, l.seal(""))
	}
}

func TestRebootingGivesNoFreshTries(t *testing.T) {
	l := newLaptop(t)
	for range 4 {
		l.opensTo(false, 2)
	}
	_, err := l.reboot("")
	testenv.Is(t, err, api.NoSample)
	l.opensTo(true, 1)
	for range 5 {
		l.opensTo(false, 2)
	}
	_, err = l.reboot("", 1)
	testenv.Is(t, err, api.LockedOut)
	testenv.Must(t, l.seal(""))
	l.opensTo(true, 1)
}

func TestRemovingAnEnrolmentRemovesItsWayIntoTheDisk(t *testing.T) {
	l := newLaptop(t)
	l.EnrolPalm(user, 2)
	l.is(api.DiskStale)
	l.opensTo(true, 1) // adding takes nothing away
	testenv.Must(t, l.seal(""))
	_, err := l.Remove(t.Context(), asUser, "", "palm.1")
	testenv.Must(t, err)
	_, err = l.reboot("", 1)
	testenv.Is(t, err, tpm.ErrRevoked)
	l.is(api.DiskRevoked)
	testenv.Read(t, filepath.Join(l.StateDir, "disks-changed"))

	testenv.Must(t, l.seal(""))
	l.opensTo(false, 1)
	l.opensTo(true, 2)
	testenv.Must(t, l.Purge(t.Context()))
	testenv.Equal(t, "NV indices after a purge", len(l.Chip.Handles(t, tpm2.TPMHTNVIndex)), 0)
}

func TestAnUnmeasuredBootNeedsAPIN(t *testing.T) {
	l := newLaptop(t)
	l.Computer.Unmeasured = true
	testenv.Is(t, l.seal(""), api.NeedsPIN)
	testenv.Says(t, l.seal("12345"), "at least 6")
	testenv.Must(t, l.seal("123456"))
	_, _, err := l.SealDisk(t.Context(), rig.Root(), api.DiskRequest{UUID: uuid}, nil)
	testenv.Is(t, err, api.NeedsPIN)

	// swtpm allows three guesses, so each wrong PIN must cost just one.
	for _, wrong := range []string{"", "654321"} {
		_, err = l.reboot(wrong, 1)
		testenv.Is(t, err, tpm.ErrWrongPIN)
	}
	opened, err := l.reboot("123456", 1)
	testenv.Must(t, err)
	testenv.Equal(t, "opened", opened, true)
	for _, want := range []error{tpm.ErrWrongPIN, tpm.ErrPINLocked} {
		_, err = l.reboot("654321", 1)
		testenv.Is(t, err, want)
	}
}

func TestAFaceOpensADiskWithAPINOrAPalm(t *testing.T) {
	t.Parallel()
	l := &laptop{Rig: rig.New(t), t: t}
	faces, hands := l.Real("face-nuaa-live/0003/0[1-4].jpg"), l.Real("hand-11k/0008-l/*")
	both := func(i int) image.Image { return handtest.Beside(faces[i], hands[i%len(hands)], beside) }
	_, err := l.EnrolOnCamera(api.EnrolRequest{User: user, Trait: "face"}, faces[:3]...)
	testenv.Must(t, err)
	testenv.Is(t, l.seal(""), api.NeedsPIN)
	_, err = l.EnrolOnCamera(api.EnrolRequest{User: user, Trait: "palm"}, both(0), both(1), both(2))
	testenv.Must(t, err)
	for _, c := range []struct {
		pin   string
		frame image.Image
		want  bool
	}{{"", faces[3], false}, {"", both(3), true}, {"123456", faces[3], true}} {
		testenv.Must(t, l.seal(c.pin))
		l.Chip.Reboot(t)
		opened, _ := l.boot(c.pin, l.Camera, c.frame)
		testenv.Equal(t, "opened with the PIN "+c.pin, opened, c.want)
	}
}

func TestAPassphraseIsKeptOnlyOnItsOwnVolume(t *testing.T) {
	l := newLaptop(t)
	for volume, want := range map[string]bool{"another": false, strings.ReplaceAll(uuid, "-", ""): true} {
		testenv.Must(t, l.ForgetDisk(t.Context(), rig.Root(), uuid))
		l.Computer.Volumes = []string{volume}
		testenv.Must(t, l.seal("123456"))
		kept, err := l.DiskPassphrases(t.Context(), rig.Root(), uuid)
		testenv.Must(t, err)
		testenv.Equal(t, "kept on "+volume, fmt.Sprintf("%s", kept), map[bool]string{false: "[]", true: "[" + l.passphrase + "]"}[want])
		_, _, err = l.SealDisk(t.Context(), rig.Root(), api.DiskRequest{UUID: uuid}, nil)
		testenv.Equal(t, "a reseal needs nothing typed", err == nil, want)
	}
}

func TestDisksAreRootsAndNeedATPM(t *testing.T) {
	l := newLaptop(t)
	ctx := t.Context()
	_, _, seal := l.SealDisk(ctx, asUser, api.DiskRequest{User: user, UUID: uuid, Device: "disk"}, nil)
	_, list := l.ListDisks(ctx, asUser)
	_, kept := l.DiskPassphrases(ctx, asUser, uuid)
	_, _, test := l.TestDisk(ctx, asUser, uuid, l.token, patient)
	for _, err := range []error{seal, list, kept, test, l.CommitDisk(ctx, asUser, uuid), l.ForgetDisk(ctx, asUser, uuid)} {
		testenv.Is(t, err, api.Denied)
	}
	testenv.Is(t, l.ForgetDisk(ctx, rig.Root(), "../"+uuid[3:]), api.Invalid)
	l.Configure(`key_store = "file"`)
	l.EnrolPalm(user, 1)
	testenv.Says(t, l.seal(""), "needs a TPM")
}

func TestADamagedTokenOpensNothing(t *testing.T) {
	l := newLaptop(t)
	whole := l.token
	for i := 0; i < len(whole); i += 37 {
		l.token = bytes.Clone(whole)
		l.token[i] ^= 4
		if opened, err := l.reboot("", 1); opened || err == nil {
			t.Errorf("with byte %d changed: opened is %v, and the error %v", i, opened, err)
		}
	}
}

var freeze = flag.String("freeze", "", "write a machine's stored state to this new `folder`")

// Each folder of testdata/ is a machine as a release left it, and must never change.
func TestWhatEarlierReleasesStoredStillOpens(t *testing.T) {
	if *freeze != "" {
		l := &laptop{Rig: rig.New(t), t: t}
		l.EnrolPalm(user, 1)
		testenv.Must(t, l.StorePassword(t.Context(), asUser, "", rig.Secret(t, rig.Password), true))
		testenv.Must(t, l.seal(""))
		testenv.Must(t, os.CopyFS(filepath.Join(*freeze, "state"), os.DirFS(l.StateDir)))
		testenv.Write(t, filepath.Join(*freeze, "token"), string(l.token))
		testenv.Write(t, filepath.Join(*freeze, "passphrase"), l.passphrase)
		l.Chip.Reboot(t, func(file string) { testenv.Write(t, filepath.Join(*freeze, "swtpm"), string(testenv.Read(t, file))) })
	}
	machines, err := filepath.Glob("testdata/format-*")
	testenv.Must(t, err)
	testenv.Equal(t, "there are machines", len(machines) > 0, true)
	for _, dir := range machines {
		l := &laptop{Rig: rig.New(t), t: t, token: testenv.Read(t, dir+"/token"), passphrase: string(testenv.Read(t, dir+"/passphrase"))}
		testenv.Must(t, os.CopyFS(l.StateDir, os.DirFS(dir+"/state")))
		l.Chip.Reboot(t, func(file string) { testenv.Write(t, file, string(testenv.Read(t, dir+"/swtpm"))) })
		l.is(api.DiskReady)
		testenv.Equal(t, "the stored password", login(t, l.Rig, rig.Root(), greeter, 1), rig.Password)
		l.opensTo(true, 1)
	}
}
