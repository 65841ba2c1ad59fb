// Package rig runs the real daemon inside a test, on swtpm, real libpam and a
// private bus. Only the sensors and logind's answers come from the test.
package rig

import (
	"context"
	"fmt"
	"image"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"testing"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/daemon"
	"keyprint/daemon/config"
	"keyprint/daemon/logind"
	"keyprint/dbus"
	"keyprint/dbus/server"
	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/internal/sandbox"
	"keyprint/internal/secret"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/models/onnx"
	"keyprint/pam/password"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
	"keyprint/sensors/fprint/virtual"
)

// Password is every user's password.
const Password = "correct hørse"

// Sessions is what logind would answer.
type Sessions struct {
	Own *logind.Session
	All []logind.Session
	Err error
}

// OfProcess implements daemon.Sessions.
func (s *Sessions) OfProcess(context.Context, uint32) (*logind.Session, error) { return s.Own, s.Err }

// OfUser implements daemon.Sessions.
func (s *Sessions) OfUser(context.Context, uint32) ([]logind.Session, error) { return s.All, s.Err }

// A Computer is what the system would say of itself.
type Computer struct {
	Volumes    []string
	Unmeasured bool
	Agent      *disk.Boot
}

// Encryption implements daemon.Machine.
func (c *Computer) Encryption() []string { return c.Volumes }

// Measured implements daemon.Machine.
func (c *Computer) Measured() bool { return !c.Unmeasured }

// Boot implements daemon.Machine.
func (c *Computer) Boot() *disk.Boot { return c.Agent }

// A Rig is one machine.
type Rig struct {
	*daemon.Daemon
	Dir          layout.Sandbox
	Chip         *testenv.TPM
	Palm, Camera *Sensor
	Logind       *Sessions
	Computer     *Computer
	// Finger is a reader that needs no libfprint. Plug gives the machine one that does.
	Finger *Sensor
	// User runs the test, and is root to the daemon.
	User string

	readers *fprint.Host
	tb      testing.TB
}

// New returns a machine with nothing enrolled, whose caller is at the seat.
func New(tb testing.TB) *Rig {
	tb.Helper()
	me, err := user.Current()
	testenv.Must(tb, err)
	r := &Rig{
		Dir:      layout.Sandbox(testenv.Dir(tb)),
		Chip:     testenv.NewTPM(tb),
		Palm:     NewSensor(sensors.Palm, "test:palm"),
		Camera:   NewSensor(sensors.Camera, "test:camera"),
		Finger:   NewSensor(sensors.Finger, "test:finger"),
		Logind:   &Sessions{Own: &logind.Session{Seated: true}},
		Computer: &Computer{Volumes: []string{"state"}, Agent: new(disk.Boot)},
		User:     me.Username,
		tb:       tb,
	}
	testenv.Write(tb, r.Dir.In("check-password"), fmt.Sprintf("#!/bin/sh\n[ \"$(tr -d '\\0')\" = '%s' ]\n", Password))
	r.Stack(password.Service, r.PasswordRule())
	r.Restart()
	return r
}

// PasswordRule returns a PAM line that passes on Password alone.
func (r *Rig) PasswordRule() string {
	return "auth required pam_exec.so quiet expose_authtok " + r.Dir.In("check-password") + "\n"
}

// Stack writes a PAM service.
func (r *Rig) Stack(service, rules string) {
	testenv.Write(r.tb, filepath.Join(r.Dir.PAMDir(), service), rules)
}

// Configure writes the configuration file.
func (r *Rig) Configure(text string) { testenv.Write(r.tb, r.ConfigFile, text) }

// Restart replaces the daemon with a new one on the same disk and TPM.
func (r *Rig) Restart() {
	log, err := os.OpenFile(r.Dir.In("log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	testenv.Must(r.tb, err)
	library := &pipeline.Library{Source: onnx.Source{Dir: r.Dir.In("models")}}
	r.tb.Cleanup(func() { log.Close() })
	r.Daemon = daemon.New(daemon.Options{
		ConfigFile:    r.Dir.In("config.toml"),
		StateDir:      r.Dir.In("state"),
		Root:          uint32(os.Geteuid()),
		TPM:           r.Chip.Chip(),
		Sessions:      r.Logind,
		Machine:       r.Computer,
		Sensors:       r.sensors,
		Readers:       r.readers,
		CheckPassword: password.Checker(r.Dir.PAMDir()).Check,
		Library:       library,
		Log:           slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
}

func (r *Rig) sensors(config.Config) ([]sensors.Sensor, error) {
	if r.readers != nil {
		return []sensors.Sensor{r.Palm, r.Camera}, nil
	}
	return []sensors.Sensor{r.Palm, r.Camera, r.Finger}, nil
}

// Plug puts one of libfprint's virtual readers in the place of Finger, and writes a configuration that allows it.
func (r *Rig) Plug(driver virtual.Driver) *testenv.Reader {
	reader := testenv.NewReader(r.tb, driver)
	r.readers, r.Readers = reader.Host, reader.Host
	r.Configure("sensors.allow_virtual = true\n")
	return reader
}

// Caller returns a process of that uid.
func Caller(uid uint32) daemon.Caller {
	return daemon.Caller{UID: uid, PID: 1234, Progress: func(api.Progress) {}}
}

// Root returns a process that may do anything that root may.
func Root() daemon.Caller { return Caller(uint32(os.Geteuid())) }

// Secret returns text as a secret that is wiped when the test ends.
func Secret(tb testing.TB, text string) *secret.Bytes {
	s := secret.Take([]byte(text))
	tb.Cleanup(s.Wipe)
	return s
}

// Palms draws n captures of a synthetic palm, from a capture number on.
func Palms(identity, from uint64, n int) []image.Image {
	images := make([]image.Image, n)
	for i := range images {
		images[i] = synth.Palm(identity, from+uint64(i))
	}
	return images
}

// Probe draws a capture of a synthetic palm that no enrolment has used.
func Probe(identity uint64) image.Image { return synth.Palm(identity, 100) }

// EnrolPalm enrols a synthetic palm for a user, and returns the enrolment's ID.
func (r *Rig) EnrolPalm(user string, identity uint64) string {
	r.tb.Helper()
	r.Palm.Feed(Palms(identity, 0, 3)...)
	e, err := r.Enrol(r.tb.Context(), Root(), api.EnrolRequest{User: user, Trait: "palm", Sensor: "palm"}, Secret(r.tb, Password))
	testenv.Must(r.tb, err)
	return e.ID
}

// TryPalm shows a synthetic palm to root's attempt for a user.
func (r *Rig) TryPalm(user string, identity uint64) (bool, error) {
	r.Palm.Feed(Probe(identity))
	verdict, err := r.Verify(r.tb.Context(), Root(), api.Request{User: user, Service: "login", Timeout: api.MaxTimeout})
	return verdict.Matched, err
}

// Expect ends the test unless TryPalm gives that verdict.
func (r *Rig) Expect(user string, identity uint64, matches bool) {
	r.tb.Helper()
	matched, err := r.TryPalm(user, identity)
	testenv.Must(r.tb, err)
	testenv.Equal(r.tb, fmt.Sprintf("palm %d matches", identity), matched, matches)
}

// StartBus starts the machine's bus, with nobody on it.
func (r *Rig) StartBus() {
	r.tb.Helper()
	bus, err := sandbox.StartBus(r.tb.Context(), r.Dir)
	testenv.Must(r.tb, err)
	r.tb.Cleanup(bus.Stop)
}

// Connect returns a new connection to the bus.
func (r *Rig) Connect() *godbus.Conn {
	r.tb.Helper()
	conn, err := godbus.Connect(r.Dir.Bus())
	testenv.Must(r.tb, err)
	r.tb.Cleanup(func() { conn.Close() })
	return conn
}

// Serve starts the bus and puts the daemon on it.
func (r *Rig) Serve() {
	r.tb.Helper()
	r.StartBus()
	conn, err := server.Connect(r.Dir.Bus(), r.Root)
	testenv.Must(r.tb, err)
	r.tb.Cleanup(func() { conn.Close() })
	done := make(chan error)
	go func() { done <- server.Serve(r.tb.Context(), conn, r.Daemon) }()
	r.tb.Cleanup(func() { testenv.Must(r.tb, <-done) })
	testenv.Eventually(r.tb, "the daemon took its name", func() (has bool) {
		return conn.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, dbus.Name).Store(&has) == nil && has
	})
}
