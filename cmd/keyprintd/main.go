// Command keyprintd is the daemon that owns the sensors, the models and the records.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	journal "github.com/systemd/slog-journal"

	"keyprint/daemon"
	"keyprint/daemon/logind"
	"keyprint/dbus"
	"keyprint/dbus/fprint"
	"keyprint/dbus/polkit"
	"keyprint/dbus/server"
	"keyprint/internal/layout"
	"keyprint/internal/machine"
	"keyprint/internal/pipeline"
	"keyprint/internal/takeover"
	"keyprint/models/onnx"
	"keyprint/pam/password"
	readers "keyprint/sensors/fprint"
	"keyprint/tpm"
)

// farewell is how long requests have to end once the bus has gone.
const farewell = 5 * time.Second

func main() {
	bus := flag.String("bus", dbus.SystemBus, "the bus's `address`")
	configFile := flag.String("config", layout.ConfigFile, "the configuration `file`")
	stateDir := flag.String("state", layout.StateDir, "the `folder` for records and failure counts")
	purge := flag.Bool("purge", false, "destroy keyprint's keys in the TPM, which revokes everything, and exit")
	flag.Parse()
	if err := run(*bus, *configFile, *stateDir, *purge); err != nil {
		fmt.Fprintln(os.Stderr, "keyprintd:", err)
		os.Exit(1)
	}
}

func run(bus, configFile, stateDir string, purge bool) error {
	if purge {
		return daemon.New(daemon.Options{StateDir: stateDir, TPM: tpm.New(tpm.Device)}).Purge(context.Background())
	}
	if err := daemon.GuardMemory(); err != nil {
		return err
	}
	log := slog.Default()
	if os.Getenv("JOURNAL_STREAM") != "" {
		handler, err := journal.NewHandler(nil)
		if err != nil {
			return err
		}
		log = slog.New(handler)
	}
	conn, err := server.Connect(bus, 0)
	if err != nil {
		return fmt.Errorf("cannot reach the bus: %w", err)
	}
	defer conn.Close()

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	d := daemon.New(daemon.Options{
		ConfigFile:    configFile,
		StateDir:      stateDir,
		TPM:           tpm.New(tpm.Device),
		Sessions:      logind.Client{Conn: conn},
		Machine:       machine.System(stateDir),
		Sensors:       daemon.Cameras,
		Readers:       readers.Installed(),
		CheckPassword: password.Checker(layout.PAMDir).Check,
		Library:       &pipeline.Library{Source: onnx.Source{Dir: layout.ModelsDir}},
		Log:           log,
	})
	// A call that is stuck in the kernel must not keep a deaf daemon, and its
	// sensors, alive. Nothing is lost by stopping at any moment.
	context.AfterFunc(conn.Context(), func() {
		time.Sleep(farewell)
		log.Error("the bus went away, and a request did not end")
		os.Exit(1)
	})
	if takeover.System.Done() {
		defer fprint.Start(ctx, conn, d, polkit.Client{Conn: conn})()
	}
	return server.Serve(ctx, conn, d)
}
