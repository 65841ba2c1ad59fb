package faults_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"iter"
	"os"
	"testing"

	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/record"
	"keyprint/internal/store"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
	"keyprint/tpm"
)

// damaged yields data with each stride-th byte changed, and cut at each stride-th length.
func damaged(data []byte, stride int) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for i := 0; i < len(data); i += stride {
			flipped := bytes.Clone(data)
			flipped[i] ^= 1 << (i % 8)
			if !yield(fmt.Sprint("flipped at ", i), flipped) || !yield(fmt.Sprint("cut at ", i), bytes.Clone(data[:i])) {
				return
			}
		}
	}
}

// withChecksum mends a record's checksum, so that only its cryptography is left to notice.
func withChecksum(data []byte) []byte {
	body := bytes.Clone(data[:max(len(data)-crc32.Size, 0)])
	return binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
}

func TestStressADamagedRecordOpensNothingAndSparesTheOthers(t *testing.T) {
	for trait, draw := range map[string]func(identity, capture uint64) image.Image{
		"palm":   func(identity, capture uint64) image.Image { return synth.Palm(identity, capture) },
		"finger": func(identity, capture uint64) image.Image { return synth.Finger(identity, capture) },
	} {
		t.Run(trait, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			sensor, own, spared := r.Palm, draw(2, 0), rig.Probe(1)
			if trait == "finger" {
				sensor = r.Finger
			}
			r.EnrolPalm(user, 1)
			sensor.Feed(own, draw(2, 1), draw(2, 2), draw(2, 3), draw(2, 4))
			e, err := r.Enrol(t.Context(), rig.Root(), api.EnrolRequest{User: user, Trait: trait, Sensor: trait}, rig.Secret(t, rig.Password))
			testenv.Must(t, err)
			// The damaged enrolment's sample comes first, and the attempt must pass on the other's.
			matching := func(palms ...image.Image) string {
				r.Finger.Feed()
				if r.Palm.Feed(palms...); sensor == r.Palm {
					r.Palm.Feed(append([]image.Image{own}, palms...)...)
				} else {
					sensor.Feed(own)
				}
				verdict, err := r.Verify(t.Context(), rig.Root(), api.Request{User: user, Timeout: api.MaxTimeout})
				return fmt.Sprint(verdict.Enrolment, " ", err)
			}
			testenv.Equal(t, "the whole record", matching(), e.ID+" <nil>")

			path, tried := recordPath(r.Dir, userUID, e.ID), 0
			whole := testenv.Read(t, path)
			for how, data := range damaged(whole, testenv.Times(len(whole)/7, 1)) {
				for _, data := range [][]byte{data, withChecksum(data)} {
					if bytes.Equal(data, whole) {
						continue
					}
					overwrite(t, path, data)
					entries, err := storeOf(r).Unseal(t.Context(), store.Owner{Name: user, UID: userUID}, func(record.Meta) bool { return true })
					testenv.Must(t, err)
					entries.Wipe()
					if opened := entries.Opened(); len(opened) != 1 || opened[0].ID() != "palm.1" {
						t.Fatalf("%s, the records are %v", how, entries)
					}
					// An attempt costs far more than that. The step is odd, so it meets each sort of damage.
					if tried++; tried%testenv.Times(3, 11) != 0 {
						continue
					}
					if sensor != r.Palm && matching() == e.ID+" <nil>" {
						t.Fatalf("%s, the record matched", how)
					}
					testenv.Equal(t, how, matching(spared), "palm.1 <nil>")
				}
			}
			t.Logf("%d bytes, %d damaged forms", len(whole), tried)
			testenv.Must(t, remove(t, r, user, e.ID))
			r.Expect(user, 1, true)
		})
	}
}

func TestSwappedRecordsOpenForNeitherUser(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.EnrolPalm(user, 1)
	r.EnrolPalm(other, 2)
	r.EnrolPalm(user, 3)
	mine, theirs := recordPath(r.Dir, userUID, "palm.1"), recordPath(r.Dir, otherUID, "palm.1")
	swap := func() {
		data := testenv.Read(t, mine)
		testenv.Must(t, os.Rename(theirs, mine))
		overwrite(t, theirs, data)
	}
	swap()
	r.Expect(user, 1, false)
	r.Expect(user, 2, false)
	r.Expect(user, 3, true)
	_, err := r.TryPalm(other, 1)
	testenv.Says(t, err, "belongs to another account")
	swap()
	r.Expect(user, 1, true)
	r.Expect(other, 2, true)
}

const uuid = "0f0e0d0c-0b0a-0908-0706-050403020100"

// A laptop has a disk that the user's first palm opens.
type laptop struct {
	*rig.Rig
	t          *testing.T
	chip       *tpm.Chip
	token      []byte
	passphrase string
}

func newLaptop(t *testing.T) *laptop {
	t.Parallel()
	l := &laptop{Rig: rig.New(t), t: t}
	l.chip = l.TPM
	l.EnrolPalm(user, 1)
	l.seal()
	return l
}

func (l *laptop) seal() {
	l.t.Helper()
	token, passphrase, err := l.SealDisk(l.t.Context(), rig.Root(), api.DiskRequest{User: user, UUID: uuid, Device: "disk"}, nil)
	testenv.Must(l.t, err)
	defer passphrase.Wipe()
	l.token, l.passphrase = token, string(passphrase.Expose())
	testenv.Must(l.t, l.CommitDisk(l.t.Context(), rig.Root(), uuid))
}

func (l *laptop) state() string {
	list, err := l.ListDisks(l.t.Context(), rig.Root())
	testenv.Must(l.t, err)
	return list[0].State
}

// boot returns the passphrase that a palm gets from a token, if any.
func (l *laptop) boot(stored []byte, palm uint64) (string, error) {
	token, err := disk.Parse(stored)
	if err != nil {
		return "", err
	}
	opened, err := token.Open(l.t.Context(), l.chip, nil)
	if err != nil {
		return "", err
	}
	defer opened.Wipe()
	l.Palm.Feed(rig.Probe(palm))
	passphrase, err := opened.Unlock(l.t.Context(), l.Library, []sensors.Sensor{l.Palm}, func(api.Progress) {})
	defer passphrase.Wipe()
	return string(passphrase.Expose()), err
}

func (l *laptop) opensToPalm() {
	l.t.Helper()
	passphrase, err := l.boot(l.token, 1)
	testenv.Must(l.t, err)
	testenv.Equal(l.t, "the passphrase", passphrase, l.passphrase)
}

func TestStressADamagedTokenOpensForNobodyElse(t *testing.T) {
	l := newLaptop(t)
	tried, harmless := 0, 0
	for how, token := range damaged(l.token, testenv.Times(11, 1)) {
		tried++
		if passphrase, err := l.boot(token, 2); err == nil {
			// The change fell on a field whose absence means the same.
			testenv.Equal(t, how+", the wrong palm's passphrase", passphrase, "")
			l.opensToPalm()
			harmless++
		}
	}
	t.Logf("%d bytes, %d damaged forms, %d of them harmless", len(l.token), tried, harmless)
	if harmless > 2 {
		t.Errorf("%d changes went unnoticed", harmless)
	}
	l.opensToPalm()
}

func TestARestoredRecordOpensNothingAndStopsNoReseal(t *testing.T) {
	l := newLaptop(t)
	path := recordPath(l.Dir, userUID, l.EnrolPalm(user, 2))
	backup := testenv.Read(t, path)
	testenv.Must(t, remove(t, l.Rig, user, "palm.2"))
	overwrite(t, path, backup)
	l.Expect(user, 2, false)
	l.Expect(user, 1, true)
	l.seal()
	testenv.Equal(t, "the disk", l.state(), api.DiskReady)
	passphrase, err := l.boot(l.token, 2)
	testenv.Equal(t, "what the revoked palm gets", fmt.Sprint(passphrase, err), "<nil>")
	l.opensToPalm()
}
