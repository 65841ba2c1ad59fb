package load

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/go-tpm/tpm2"
	"golang.org/x/sys/unix"

	"keyprint/daemon"
	"keyprint/internal/api"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/tpm"
)

// fill stores n records of a palm's size, each as describe says, beside the daemon's.
func fill(tb testing.TB, r *rig.Rig, n int, describe func(i int) record.Meta) {
	dir := filepath.Join(r.StateDir, "tpm")
	s := store.New(filepath.Join(dir, "records"), &tpm.Vault{Chip: r.TPM, Anchor: filepath.Join(dir, "anchor.json"), Size: store.VaultSize})
	for i := range n {
		rec := &record.Open{Meta: describe(i), Secret: secret.Random(record.KeySize), Helper: secret.Random(1024)}
		testenv.Must(tb, s.Put(tb.Context(), rec))
		rec.Wipe()
	}
}

func neighbour(i int) record.Meta {
	return record.Meta{User: fmt.Sprint("user", i), UID: uint32(100_000 + i), Trait: "palm", Name: "1"}
}

// work is what one attempt opens among the records, and asks of the TPM.
type work struct{ records, folders, commands, indices int }

func attemptsWork(t *testing.T, r *rig.Rig) (w work) {
	var folders []string
	testenv.Must(t, filepath.WalkDir(filepath.Join(r.StateDir, "tpm", "records"), func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			folders = append(folders, path)
		}
		return err
	}))
	watch, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	testenv.Must(t, err)
	defer unix.Close(watch)
	for _, path := range folders {
		// The closes keep the kernel from merging the opens.
		_, err := unix.InotifyAddWatch(watch, path, unix.IN_OPEN|unix.IN_CLOSE)
		testenv.Must(t, err)
	}
	r.Chip.Traffic()
	r.Expect(victim, 1, true)
	w.commands, _ = r.Chip.Traffic()
	w.indices = len(r.Chip.Handles(t, tpm2.TPMHTNVIndex)) + len(r.Chip.Handles(t, tpm2.TPMHTPersistent))

	events := make([]byte, 1<<20)
	n, err := unix.Read(watch, events)
	testenv.Must(t, err)
	for events = events[:n]; len(events) > 0; {
		mask, name := binary.NativeEndian.Uint32(events[4:]), binary.NativeEndian.Uint32(events[12:])
		switch {
		case mask == unix.IN_OPEN:
			w.records++
		case mask == unix.IN_OPEN|unix.IN_ISDIR && name == 0:
			w.folders++
		}
		events = events[unix.SizeofInotifyEvent+name:]
	}
	return w
}

func TestStressOtherUsersCostAnAttemptNothing(t *testing.T) {
	r := rig.New(t)
	r.EnrolPalm(victim, 1)
	alone := attemptsWork(t, r)
	// One admits the attempt. The other is under the store's lock, so that a revoked record never opens.
	testenv.Equal(t, "readings of the record", alone.records, 2)
	fill(t, r, testenv.Times(20, 999), neighbour)
	testenv.Equal(t, "work among many", attemptsWork(t, r), alone)
	t.Logf("%+v", alone)
}

func TestTheLimitOnEnrolmentsCountsEveryTrait(t *testing.T) {
	t.Parallel()
	r, uid := rig.New(t), caller(t, victim).UID
	r.EnrolPalm(victim, 1)
	fill(t, r, daemon.MaxEnrolments-1, func(i int) record.Meta {
		return record.Meta{User: victim, UID: uid, Trait: []string{"iris", "vein"}[i%2], Name: strconv.Itoa(i)}
	})
	r.Palm.Feed(rig.Palms(2, 0, 3)...)
	_, err := r.Enrol(t.Context(), rig.Root(), api.EnrolRequest{User: victim, Trait: "palm", Sensor: "palm"}, rig.Secret(t, rig.Password))
	testenv.Says(t, err, "has 20 enrolments, which is the limit")
	r.EnrolPalm(victim, 1) // a replacement still fits
	r.EnrolPalm(hog, 2)
}

func BenchmarkAmongUsers(b *testing.B) {
	for _, users := range []int{1, 1000} {
		r := rig.New(b)
		r.EnrolPalm(victim, 1)
		fill(b, r, users-1, neighbour)
		b.Run(fmt.Sprint("attempt/", users), func(b *testing.B) {
			for b.Loop() {
				r.Expect(victim, 1, true)
			}
		})
		b.Run(fmt.Sprint("removal/", users), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				r.EnrolPalm(hog, 2)
				b.StartTimer()
				_, err := r.Remove(b.Context(), rig.Root(), hog, "all")
				testenv.Must(b, err)
			}
		})
	}
}
