package secret_test

import (
	"bytes"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/sandbox"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/internal/synth/dataset"
	"keyprint/internal/testenv"
	"keyprint/models"
	"keyprint/packaging"
	"keyprint/protect"
	"keyprint/sensors"
	"keyprint/tpm"
	"keyprint/tpm/swtpm"
)

const password = "Tr0ub4dor & a hørse, unique 9f2c"

// A subject is the real daemon in a sandbox, with all that it must not keep.
type subject struct {
	*sandbox.Sandbox
	*search
	t      *testing.T
	daemon child
	client *dbus.Client
}

func start(t *testing.T) subject {
	box, err := sandbox.Start(t.Context(), testenv.Bin(t), 0)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, box.Close()) })
	cmd := box.Command("keyprint-sandbox", "daemon")
	cmd.Dir, cmd.Env = string(box.Sandbox), append(cmd.Env, packaging.DaemonEnv()...)
	s := subject{Sandbox: box, search: newSearch(), t: t, daemon: startChild(t, cmd)}
	conn, err := godbus.Connect(s.Bus())
	testenv.Must(t, err)
	defer conn.Close()
	testenv.Eventually(t, "the daemon took its name", func() (has bool) {
		return conn.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, dbus.Name).Store(&has) == nil && has
	})
	s.client, err = dbus.Dial(t.Context(), s.Bus(), uint32(os.Geteuid()), dbus.CommandPatience)
	testenv.Must(t, err)
	t.Cleanup(func() { s.client.Close() })
	s.add("password", []byte(password))
	return s
}

func (s subject) password() *secret.Bytes {
	p := secret.Take([]byte(password))
	s.t.Cleanup(p.Wipe)
	return p
}

func (s subject) addFloats(kind string, values []float32) {
	data, err := binary.Append(nil, binary.NativeEndian, values)
	testenv.Must(s.t, err)
	s.add(kind, data)
}

// look adds what the daemon will make of an image, and returns its sample.
func (s subject) look(trait *pipeline.Trait, file string) *models.Sample {
	img, err := imagefile.Read(file)
	testenv.Must(s.t, err)
	switch img := img.(type) {
	case *image.Gray:
		s.add("pixels", img.Pix)
	case *image.YCbCr:
		s.add("pixels", img.Y)
		s.add("JPEG data", testenv.Read(s.t, file)[1024:]) // after the tables, which every file has
	}
	sample, err := trait.Extract(sensors.Frame{Image: img})
	testenv.Must(s.t, err)
	s.addFloats("vector", sample.Candidates.Data)
	return sample
}

// unseal does what the daemon does at a match, and adds each secret on the way.
func (s subject) unseal(trait *pipeline.Trait, sample *models.Sample) {
	t := s.t
	me, err := user.Current()
	testenv.Must(t, err)
	vault := &tpm.Vault{Chip: tpm.New(swtpm.Opener(s.In("tpm"), func(_, _ []byte) {})), Anchor: s.In("state", "tpm", "anchor.json"), Size: store.VaultSize}
	masters, err := vault.Read(t.Context())
	testenv.Must(t, err)
	for slot := range slices.Chunk(masters.Expose(), store.VaultSize/2) {
		s.add("master key", slot[len(slot)-record.KeySize:])
	}
	entries, err := store.New(s.In("state", "tpm", "records"), vault).Unseal(t.Context(), store.Owner{Name: me.Username, UID: uint32(os.Geteuid())}, func(record.Meta) bool { return true })
	testenv.Must(t, err)
	rec := entries.Opened()[0]
	s.add("helper data", rec.Helper.Expose())
	s.add("record's secret", rec.Secret.Expose())

	matcher, err := trait.Matcher(rec, 1)
	testenv.Must(t, err)
	candidates := sample.Candidates
	if aligner, ok := trait.Model.(models.Aligner); ok {
		aid, _, err := aligner.ParseAid(rec.Helper.Expose())
		testenv.Must(t, err)
		candidates, _ = aid.Candidates(sample, matcher.Lock().(protect.Guide).Support)
		s.addFloats("vector", candidates.Data)
	}
	message := matcher.Lock().Release(candidates, 0, func(m []byte) bool { return bytes.Equal(rec.Key(m).Public(), rec.PublicKey) })
	testenv.Equal(t, "the test found the message", message != nil, true)
	s.addFloats("template", matcher.Lock().(protect.Search).Template(message))
	// One of fewer bytes would turn up by chance. It is of use only beside the record's secret.
	if len(message) >= 6 {
		s.add("message", message)
	}
	// These follow docs/format.md.
	seed, err := hkdf.Key(sha256.New, slices.Concat(rec.Secret.Expose(), message), nil, "keyprint/1 enrolment", record.KeySize)
	testenv.Must(t, err)
	s.add("key", seed)
	private, err := rec.Key(message).Private().Bytes()
	testenv.Must(t, err)
	s.add("private key", private)
}

// keepsNothing allows for a busy machine, but ends before the networks are unloaded.
func (s subject) keepsNothing(after string) {
	s.t.Helper()
	var found map[string]int
	for range 5 {
		time.Sleep(2200 * time.Millisecond)
		if found = s.inMemory(s.t, s.daemon); len(found) == 0 {
			break
		}
	}
	if len(found) > 0 {
		s.t.Errorf("after %s, the daemon's memory has these pieces: %v", after, found)
	}
	if found = s.inFiles(s.t, string(s.Sandbox.Sandbox)); len(found) > 0 {
		s.t.Errorf("after %s, the daemon's files and log have these pieces: %v", after, found)
	}
}

// findsWhatIsPlanted shows that an empty result means something.
func (s subject) findsWhatIsPlanted() {
	all := bytes.Join(slices.Collect(maps.Values(s.example)), []byte{0})
	s.daemon.plant(s.t, all)
	testenv.Write(s.t, s.In("state", "planted"), fmt.Sprintf("%x", all))
	for where, found := range map[string]map[string]int{"memory": s.inMemory(s.t, s.daemon), "a file": s.inFiles(s.t, s.In("state"))} {
		testenv.Equal(s.t, "found in "+where, fmt.Sprint(slices.Sorted(maps.Keys(found))), fmt.Sprint(s.kinds()))
	}
	for _, kind := range []string{"pixels", "vector", "template", "helper data", "key", "master key", "released key"} {
		testenv.Equal(s.t, "it looked for the "+kind, s.example[kind] != nil, true)
	}
}

func images(t *testing.T, trait string) []string {
	dir := t.TempDir()
	pattern := filepath.Join(dir, "1", "*")
	if trait == pipeline.Face {
		pattern = filepath.Join(testenv.Shared(t, "data"), "face-nuaa-live/0003/0[1-4].jpg")
	} else {
		testenv.Must(t, dataset.Set{Trait: trait, First: 1, Subjects: 1, Captures: 5}.Draw(dir))
	}
	files, err := filepath.Glob(pattern)
	testenv.Must(t, err)
	return files
}

func leavesNothing(t *testing.T, name string) {
	files, library, sensor := images(t, name), new(pipeline.Library), sensors.Kind(name)
	if name == pipeline.Face {
		library.Source, sensor = testenv.Models(t), sensors.Camera
	}
	trait, err := library.Trait(name, pipeline.DefaultScheme, sensors.Info{Kind: sensor, Cropped: true})
	testenv.Must(t, err)
	s, ctx := start(t), t.Context()
	if name == pipeline.Face {
		testenv.Must(t, errors.Join(os.RemoveAll(s.In("models")), os.Symlink(library.Source.Dir, s.In("models"))))
	}
	var sample *models.Sample
	for _, file := range files {
		sample = s.look(trait, file)
	}
	feed := func(files ...string) { testenv.Must(t, sandbox.Feed(s.Sandbox.Sandbox).Put(sensor, files)) }

	feed(files...)
	_, err = s.client.Enrol(ctx, api.EnrolRequest{Trait: name, Sensor: string(sensor), Preview: true}, s.password())
	testenv.Must(t, err)
	s.unseal(trait, sample)
	s.keepsNothing("an enrolment")

	testenv.Must(t, s.client.StorePassword(ctx, "", s.password(), true))
	login := api.Request{Service: "login", Timeout: api.MaxTimeout}
	feed(files[0])
	_, stored, err := s.client.Login(ctx, login)
	testenv.Must(t, err)
	testenv.Equal(t, "the stored password", string(stored.Expose()), password)
	feed(files[0])
	_, key, err := s.client.ReleaseKey(ctx, login, "backup")
	testenv.Must(t, err)
	s.add("released key", key.Expose())
	s.keepsNothing("two matches")
	s.findsWhatIsPlanted()
}

// Most calls that bring a password start no sensor. mode=reset makes one at each login.
func leavesNoPassword(t *testing.T) {
	s := start(t)
	testenv.Must(t, s.client.ResetFailures(t.Context(), "", s.password()))
	s.keepsNothing("a password that it had no use for")
	testenv.Is(t, s.client.StorePassword(t.Context(), "no such user", s.password(), true), api.UnknownUser)
	s.keepsNothing("a call that it refused")
}

func TestStressTheDaemonKeepsNothingOfARequest(t *testing.T) {
	for range testenv.Times(1, 8) {
		var all sync.WaitGroup // they mostly wait, so all run at once however few the cores
		for _, trait := range pipeline.TraitNames() {
			all.Go(func() { t.Run(trait, func(t *testing.T) { leavesNothing(t, trait) }) })
		}
		t.Run("password", leavesNoPassword)
		all.Wait()
	}
}
