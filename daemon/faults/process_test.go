package faults_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	godbus "github.com/godbus/dbus/v5"
	"github.com/google/go-tpm/tpm2"

	"keyprint/dbus"
	"keyprint/internal/layout"
	"keyprint/internal/record"
	"keyprint/internal/sandbox"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/internal/synth/dataset"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
	"keyprint/tpm"
	"keyprint/tpm/swtpm"
)

// A machine runs the daemon as a process of its own, which only the test starts.
type machine struct {
	*sandbox.Sandbox
	*dbus.Client
	t      *testing.T
	daemon *exec.Cmd
	bus    *godbus.Conn
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	s, err := sandbox.Start(t.Context(), testenv.Bin(t), 0)
	testenv.Must(t, err)
	m := &machine{Sandbox: s, t: t}
	m.bus, err = godbus.Connect(s.Bus())
	testenv.Must(t, err)
	t.Cleanup(func() {
		m.kill()
		testenv.Must(t, errors.Join(m.bus.Close(), s.Close()))
	})
	testenv.Must(t, os.Remove(s.In("services", "keyprint.service")))
	testenv.Must(t, m.bus.BusObject().Call("org.freedesktop.DBus.ReloadConfig", 0).Err)
	writeLoginStack(t, s.Sandbox)
	m.start()
	return m
}

func hasDaemon(bus *godbus.Conn) (has bool) {
	return bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, dbus.Name).Store(&has) == nil && has
}

func (m *machine) start() {
	testenv.Eventually(m.t, "the old daemon lost its name", func() bool { return !hasDaemon(m.bus) })
	m.daemon = m.Command("keyprint-sandbox", "daemon")
	m.daemon.Dir, m.daemon.SysProcAttr = m.In(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	testenv.Must(m.t, m.daemon.Start())
	testenv.Eventually(m.t, "the daemon took its name", func() bool { return hasDaemon(m.bus) })
	if m.Client != nil {
		m.Client.Close()
	}
	var err error
	m.Client, err = dbus.Dial(m.t.Context(), m.Bus(), uint32(os.Geteuid()), dbus.CommandPatience)
	testenv.Must(m.t, err)
}

func (m *machine) kill() {
	if m.daemon != nil {
		_ = m.daemon.Process.Kill() // it may be dead already
		_ = m.daemon.Wait()
	}
}

// show feeds captures of a synthetic palm to the next request.
func (m *machine) show(palm uint64, captures ...uint64) {
	var files []string
	for _, capture := range captures {
		file := m.In("palms", fmt.Sprint(palm, "-", capture, ".png"))
		if _, err := os.Stat(file); err != nil {
			testenv.Must(m.t, os.MkdirAll(m.In("palms"), 0o700))
			testenv.Must(m.t, dataset.Write(file, rig.Palms(palm, capture, 1)[0]))
		}
		files = append(files, file)
	}
	testenv.Must(m.t, sandbox.Feed(m.Sandbox.Sandbox).Put(sensors.Palm, files))
}

// vault is for when the daemon is idle. A new connection frees what that had loaded, as the kernel would have after a kill.
func (m *machine) vault() *tpm.Vault {
	return vaultOf(m.Sandbox.Sandbox, tpm.New(swtpm.Opener(m.In("tpm"), nil)))
}

// rotating reports whether the vault holds two master keys.
func (m *machine) rotating() bool {
	keys, err := m.vault().Read(m.t.Context())
	testenv.Must(m.t, err)
	defer keys.Wipe()
	return keys.Expose()[7]|keys.Expose()[6] != 0 && keys.Expose()[store.VaultSize/2+7]|keys.Expose()[store.VaultSize/2+6] != 0
}

// opened says how each of a user's records fares.
func (m *machine) opened(owner store.Owner) map[string]error {
	entries, err := store.New(m.In("state", "tpm", "records"), m.vault()).Unseal(m.t.Context(), owner, func(record.Meta) bool { return true })
	testenv.Must(m.t, err)
	defer entries.Wipe()
	all := map[string]error{}
	for _, e := range entries {
		all[e.ID] = e.Err
	}
	return all
}

// crowd enrols further users, so that a rotation has something to be in the middle of.
func (m *machine) crowd(n int) (owners []store.Owner) {
	s := store.New(m.In("state", "tpm", "records"), m.vault())
	for i := range n {
		owner := store.Owner{Name: fmt.Sprint("user", i), UID: uint32(5000 + i)}
		rec := &record.Open{User: owner.Name, UID: owner.UID, Trait: "palm", Name: "1", Secret: secret.Random(record.KeySize), Helper: secret.Random(200)}
		testenv.Must(m.t, s.Put(m.t.Context(), rec))
		rec.Wipe()
		owners = append(owners, owner)
	}
	return owners
}

func (m *machine) indices() int {
	wire, err := swtpm.Opener(m.In("tpm"), nil)()
	testenv.Must(m.t, err)
	defer wire.Close()
	return len((&testenv.TPM{Direct: wire}).Handles(m.t, tpm2.TPMHTNVIndex))
}

// keyprint returns the command line, with the volume's passphrase typed ahead.
func keyprint(ctx context.Context, t *testing.T, s layout.Sandbox, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, testenv.Bin(t)+"/keyprint", append(args, "--user", user)...)
	cmd.Env, cmd.Stdin = append(os.Environ(), layout.SandboxEnv+"="+string(s)), strings.NewReader(testenv.Passphrase+"\n")
	return cmd
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd.Args[1:], err, out)
	}
	return nil
}
