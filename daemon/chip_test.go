package daemon_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
	"keyprint/sensors/fprint/virtual"
)

// scans are the five touches that the virtual chips enrol with, and one for the test.
func scans(finger string) []virtual.Touch { return times(6, virtual.Scan(finger)) }

func (p *pad) enrolOnChip(name, finger string) api.Enrolment {
	p.t.Helper()
	e, err := p.enrol(name, scans(finger)...)
	testenv.Must(p.t, err)
	return e
}

// command speaks to the chip as another system would.
func (p *pad) command(text string) string {
	p.t.Helper()
	stream, err := p.reader.Host.Pinned([]string{p.reader.ID()}, true)[0].Open(p.t.Context())
	testenv.Must(p.t, err)
	defer stream.Close()
	reply, err := p.reader.Send(p.t.Context(), virtual.Touch(text))
	testenv.Must(p.t, err)
	return reply
}

func (p *pad) holds(prints string) {
	p.t.Helper()
	testenv.Equal(p.t, "the chip's prints", strings.Join(slices.Sorted(strings.FieldsSeq(p.command("LIST"))), " "), prints)
}

func TestAChipGatesItsOwnPrintsOnly(t *testing.T) {
	p := newPad(t, virtual.Chip)
	p.command("INSERT windows")
	e := p.enrolOnChip("left", "thumb")
	testenv.Equal(t, "the enrolment", e.Kind+" "+e.FAR(), "gated unknown")
	p.told("started sampled sampled sampled sampled sampled note")
	p.noted("only with a PIN")
	p.enrolOnChip("right", "index")
	_, err := p.Enrol(t.Context(), p.touching(scans("theirs")...), api.EnrolRequest{User: other, Trait: "finger"}, rig.Secret(t, rig.Password))
	testenv.Must(t, err)

	p.matches("finger.right", virtual.Scan("index"))
	p.matches("finger.left", virtual.Scan("windows"), p.reader.Retry(2), virtual.Scan("unknown"), virtual.Scan("theirs"), virtual.Scan("thumb"))
	p.told("started no-match centre-finger no-match no-match")
	_, err = p.try(times(pipeline.MaxPoorTouches, p.reader.Retry(0))...)
	testenv.Is(t, err, api.NoSample)
	testenv.Equal(t, "failures", failures(t, p.Rig), "0")
	p.matches("", append(times(pipeline.MaxDecisions, virtual.Scan("theirs")), virtual.Scan("thumb"))...)
	testenv.Equal(t, "failures", failures(t, p.Rig), "1")

	p.enrolOnChip("left", "ring")
	p.holds("index ring theirs windows")
	_, err = p.Remove(t.Context(), rig.Root(), user, "all")
	testenv.Must(t, err)
	p.holds("theirs windows")
}

func TestAFailedEnrolmentLeavesNothingOnTheChip(t *testing.T) {
	p := newPad(t, virtual.Chip)
	_, err := p.enrol("", virtual.Scan("thumb"), p.reader.Fault(8))
	testenv.Says(t, err, "storage is full")
	_, err = p.enrol("", p.reader.Fault(9))
	testenv.Is(t, err, sensors.ErrDuplicate)
	_, err = p.enrol("", append(times(5, virtual.Scan("thumb")), times(pipeline.MaxDecisions, virtual.Scan("index"))...)...)
	testenv.Says(t, err, "nothing was stored")
	p.holds("")
	testenv.Equal(t, "enrolments", listed(t, p.Rig), "[]")
}

func TestAChipsVerdictIsWorthNothingUncounted(t *testing.T) {
	p := newPad(t, virtual.PlainChip)
	p.enrolOnChip("a", "thumb")
	p.enrolOnChip("b", "index")
	p.noted("one finger only")
	p.matches("finger.a", virtual.Scan("index"), virtual.Scan("thumb"))

	c := p.touching(virtual.Scan("thumb"))
	prompt := c.Progress
	c.Progress = func(progress api.Progress) {
		counts := filepath.Join(p.StateDir, "failures")
		testenv.Must(t, errors.Join(os.RemoveAll(counts), os.Symlink("nowhere/at/all", counts)))
		prompt(progress)
	}
	verdict, err := p.Verify(t.Context(), c, patient)
	testenv.Says(t, err, "cannot count the attempt")
	testenv.Equal(t, "matched", verdict.Matched, false)
}

func TestAnUnpluggedChipDoesNotStopARevocation(t *testing.T) {
	p := newPad(t, virtual.Chip)
	p.enrolOnChip("", "thumb")
	_, err := p.try(p.reader.Unplug())
	testenv.Is(t, err, sensors.ErrGone)
	p.Plug(virtual.Image)
	_, err = p.Verify(t.Context(), rig.Root(), patient)
	testenv.Is(t, err, sensors.ErrGone)
	_, err = p.Remove(t.Context(), p.touching(), user, "finger")
	testenv.Must(t, err)
	p.noted("stays on the reader")
	testenv.Equal(t, "enrolments", listed(t, p.Rig), "[]")
}

// bootWith does what the early-boot agent does with a reader.
func (p *pad) bootWith(l *laptop, pin string, touches ...virtual.Touch) {
	p.t.Helper()
	token, err := disk.Parse(l.token)
	testenv.Must(p.t, err)
	opened, err := token.Open(p.t.Context(), p.Chip.Chip(), rig.Secret(p.t, pin))
	testenv.Must(p.t, err)
	defer opened.Wipe()
	passphrase, err := opened.Unlock(p.t.Context(), p.Library, opened.Readers(p.reader.Host), p.touching(touches...).Progress)
	testenv.Must(p.t, err)
	defer passphrase.Wipe()
	testenv.Equal(p.t, "the passphrase", string(passphrase.Expose()), l.passphrase)
}

func (p *pad) initramfsNeedsLibfprint(want bool) {
	p.t.Helper()
	_, err := os.Stat(filepath.Join(p.StateDir, layout.ReaderDisks, uuid))
	testenv.Equal(p.t, "the mark for the hooks", err == nil, want)
}

func TestAGatedFingerOpensADiskOnlyWithAPIN(t *testing.T) {
	p := newPad(t, virtual.Chip)
	l := &laptop{Rig: p.Rig, t: t}
	p.enrolOnChip("", "thumb")
	testenv.Is(t, l.seal(""), api.NeedsPIN)
	testenv.Must(t, l.seal("123456"))
	p.initramfsNeedsLibfprint(true)
	p.bootWith(l, "123456", virtual.Scan("thumb"))

	p.EnrolPalm(user, 1)
	testenv.Must(t, l.seal(""))
	p.initramfsNeedsLibfprint(false)
}

func TestABoundFingerOpensADisk(t *testing.T) {
	p := newPad(t, virtual.Image)
	l := &laptop{Rig: p.Rig, t: t}
	own := p.enrolFinger()
	testenv.Must(t, l.seal(""))
	l.is(api.DiskWaiting)
	p.Computer.Agent.Readers = true
	l.is(api.DiskReady)
	p.bootWith(l, "", own)
	testenv.Must(t, p.ForgetDisk(t.Context(), rig.Root(), uuid))
	p.initramfsNeedsLibfprint(false)
}
