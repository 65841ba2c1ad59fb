package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"keyprint/daemon"
	"keyprint/daemon/config"
	"keyprint/daemon/logind"
	"keyprint/dbus"
	fprintd "keyprint/dbus/fprint"
	"keyprint/dbus/polkit"
	"keyprint/dbus/server"
	"keyprint/internal/disk"
	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/internal/secret"
	"keyprint/internal/takeover"
	"keyprint/models/onnx"
	"keyprint/sensors"
	"keyprint/sensors/feed"
	"keyprint/sensors/fprint"
	"keyprint/sensors/fprint/virtual"
	"keyprint/tpm"
	"keyprint/tpm/swtpm"
)

// Names inside a sandbox.
const (
	configFile = "config.toml"
	stateDir   = "state"
	modelsDir  = "models"
	tpmDir     = "tpm"
	logFile    = "daemon.log"
)

// Feed returns a sandbox's sensors.
func Feed(s layout.Sandbox) feed.Dir { return feed.Dir(s.In("feed")) }

// Reader returns the one reader that libfprint may drive in a sandbox. It counts once sensors.allow_virtual is set.
func Reader(s layout.Sandbox) virtual.Reader {
	return virtual.Reader{Driver: virtual.Image, Socket: s.In("reader")}
}

// Serve runs the real daemon with four shortcuts: sensors are files, every
// caller is at the seat and needs no password, the sandbox's owner is root, and
// the machine counts as encrypted and as having just booted.
func Serve(ctx context.Context, s layout.Sandbox, tpmDelay time.Duration) error {
	if err := refuseBus(s.BusSocket(), strings.TrimPrefix(dbus.SystemBus, "unix:path=")); err != nil {
		return err
	}
	if err := daemon.GuardMemory(); err != nil {
		return err
	}
	log, err := os.OpenFile(s.In(logFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	conn, err := server.Connect(s.Bus(), uint32(os.Geteuid()))
	if err != nil {
		return err
	}
	defer conn.Close()
	reader, _ := layout.Part(fprint.Program) // starting it says that it is missing
	d := daemon.New(daemon.Options{
		ConfigFile:    s.In(configFile),
		StateDir:      s.In(stateDir),
		Root:          uint32(os.Geteuid()),
		TPM:           tpm.New(swtpm.Opener(s.In(tpmDir), func(_, _ []byte) { time.Sleep(tpmDelay) })),
		Sessions:      seated{},
		Machine:       guarded{},
		Sensors:       func(config.Config) ([]sensors.Sensor, error) { return Feed(s).Sensors(), nil },
		Readers:       fprint.New(reader, Reader(s).Env()...),
		CheckPassword: func(string, *secret.Bytes) error { return nil },
		Library:       &pipeline.Library{Source: onnx.Source{Dir: s.In(modelsDir)}},
		Log:           slog.New(slog.NewTextHandler(log, nil)),
	})
	if takeover.Sandbox(s).Done() {
		defer fprintd.Start(ctx, conn, d, trusting{})()
	}
	return server.Serve(ctx, conn, d)
}

// refuseBus compares the sockets themselves, so no link or mount disguises one.
func refuseBus(socket, system string) error {
	ours, err := os.Stat(socket)
	if err != nil {
		return err
	}
	if theirs, err := os.Stat(system); err == nil && os.SameFile(ours, theirs) {
		return errors.New("the sandbox's daemon never runs on the system bus")
	}
	return nil
}

type seated struct{}

func (seated) OfProcess(context.Context, uint32) (*logind.Session, error) {
	return &logind.Session{Seated: true}, nil
}

func (seated) OfUser(context.Context, uint32) ([]logind.Session, error) { return nil, nil }

type trusting struct{}

func (trusting) MayVerify(context.Context, polkit.Caller) error           { return nil }
func (trusting) AskPassword(context.Context, polkit.Caller, uint32) error { return nil }

type guarded struct{}

func (guarded) Encryption() []string { return []string{"sandbox"} }
func (guarded) Measured() bool       { return true }

// Boot has the values of a software TPM into which nothing was measured.
func (guarded) Boot() *disk.Boot { return new(disk.Boot) }
