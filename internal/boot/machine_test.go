package boot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-tpm/tpm2/transport"
	"github.com/google/go-tpm/tpm2/transport/linuxudstpm"
	"golang.org/x/sys/unix"

	"keyprint/internal/api"
	"keyprint/internal/child"
	"keyprint/internal/disk"
	"keyprint/internal/luks"
	"keyprint/internal/pipeline"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
	"keyprint/tpm"
	"keyprint/tpm/swtpm"
)

const (
	owner, stranger = 1, 2 // synthetic palms
	unplugged       = 0    // in place of one
	scriptEnv       = "KEYPRINT_TEST_SCRIPT"
)

// A script is what the agent's process meets in one boot.
type script struct {
	Dir string
	// Palms are shown one to an attempt. After them nothing is in view.
	Palms []uint64
	// Fault is "hang" or "exit" at the TPM, or "crash" at the sensor.
	Fault  string
	Limits Limits
}

// TestMain lets this program be the agent and the warden, as keyprint-boot is.
func TestMain(m *testing.M) {
	var s script
	if json.Unmarshal([]byte(os.Getenv(scriptEnv)), &s) != nil {
		os.Exit(m.Run())
	}
	// Under Yama only an ancestor, or root, could scrub it otherwise.
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	if os.Args[1] == "agent" {
		s.system().Agent()
	} else {
		_ = s.system().Warden() // the tests see what it did
	}
}

func (s script) in(name string) string { return filepath.Join(s.Dir, name) }

func (s script) system() *System {
	return &System{
		StateFile: s.in("run/state.json"), DisksFile: s.in("disks"), ByUUID: s.in("by-uuid"), SysBlock: s.in("block"),
		Keyring: unix.KEY_SPEC_THREAD_KEYRING,
		TPM: tpm.New(func() (transport.TPMCloser, error) {
			switch s.Fault {
			case "hang":
				time.Sleep(time.Hour)
			case "exit":
				os.Exit(1)
			}
			// swtpm.Opener would flush the other process's keys.
			return linuxudstpm.Open(swtpm.Socket(s.in("tpm")))
		}),
		Library: new(pipeline.Library),
		Sensors: func(*disk.Opened) ([]sensors.Sensor, error) {
			if s.Fault == "crash" {
				go panic("as a bug would")
			}
			sensor := rig.NewSensor(sensors.Palm, "test:palm")
			if len(s.Palms) > 0 {
				palm := s.Palms[0]
				if s.Palms = s.Palms[1:]; palm == unplugged {
					return nil, nil
				}
				sensor.Feed(rig.Probe(palm))
			}
			return []sensors.Sensor{sensor}, nil
		},
		Prompt: AskPassword{Program: s.in("ask"), Dir: s.Dir},
		Say: func(text string) {
			if f, err := os.OpenFile(s.in("console"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
				fmt.Fprintln(f, text)
				f.Close()
			}
		},
		Command: func(role string) *exec.Cmd { return exec.Command(os.Args[0], role) },
		Limits:  s.Limits,
	}
}

// A machine has a TPM and a listed volume, and boots with real processes.
type machine struct {
	script
	tb     testing.TB
	rig    *rig.Rig
	volume luks.Volume
	uuid   string
	swtpm  *child.Server
	// parent and agent are those of the latest boot.
	parent *System
	agent  *exec.Cmd
}

func newMachine(tb testing.TB) *machine {
	m := &machine{tb: tb, rig: rig.New(tb), volume: luks.Volume(testenv.NewVolume(tb))}
	long := time.Minute // only keeps a broken test from hanging
	m.script = script{Dir: testenv.Dir(tb), Limits: Limits{TPM: long, Hang: long, PIN: long, Window: long}}
	header, err := m.volume.Header(tb.Context())
	testenv.Must(tb, err)
	m.uuid = header.UUID
	testenv.Write(tb, m.in("disks"), "00000000-0000-0000-0000-000000000000\n"+m.uuid+"\n")
	testenv.Must(tb, os.Mkdir(m.in("by-uuid"), 0o700))
	testenv.Must(tb, os.Symlink(string(m.volume), m.in("by-uuid/"+m.uuid)))
	tb.Cleanup(m.powerOff)
	m.reset()
	return m
}

// sealedMachine's volume opens to the owner's palm.
func sealedMachine(t *testing.T, pin string) *machine {
	t.Parallel()
	m := newMachine(t)
	m.rig.EnrolPalm("", owner)
	m.seal(pin)
	return m
}

// seal has the daemon seal to the present PCRs, and resets the machine.
func (m *machine) seal(pin string) {
	ctx := m.tb.Context()
	m.rig.TPM = m.system().TPM
	pcrs, err := m.rig.TPM.ReadPCRs(ctx)
	testenv.Must(m.tb, err)
	m.rig.Computer.Agent = &disk.Boot{PCRs: pcrs}
	token, passphrase, err := m.rig.SealDisk(ctx, rig.Root(), api.DiskRequest{UUID: m.uuid, Device: string(m.volume)}, rig.Secret(m.tb, pin))
	testenv.Must(m.tb, err)
	defer passphrase.Wipe()
	testenv.Must(m.tb, m.volume.Install(ctx, rig.Secret(m.tb, testenv.Passphrase), passphrase, token))
	m.reset()
}

func (m *machine) powerOff() {
	if m.agent != nil {
		_ = m.agent.Process.Kill() // it may have ended
		_ = m.agent.Wait()
	}
	if m.swtpm != nil {
		m.swtpm.Stop()
	}
	m.agent, m.swtpm = nil, nil
}

// reset switches off and on, as far as the firmware.
func (m *machine) reset() {
	m.powerOff()
	testenv.Must(m.tb, errors.Join(os.RemoveAll(m.in("run")), os.RemoveAll(m.in("console")), os.RemoveAll(swtpm.Socket(m.in("tpm")))))
	var err error
	m.swtpm, err = swtpm.Start(context.WithoutCancel(m.tb.Context()), m.in("tpm"))
	testenv.Must(m.tb, err)
	m.parent = script{Dir: m.Dir, Limits: m.Limits}.system()
}

// start runs Start with those palms to come, and checks the door.
func (m *machine) start(palms ...uint64) error {
	m.tb.Helper()
	m.Palms, m.parent.Limits = palms, m.Limits
	text, err := json.Marshal(m.script)
	testenv.Must(m.tb, err)
	m.agent = exec.Command(os.Args[0], "agent")
	m.agent.Env = append(os.Environ(), scriptEnv+"="+string(text), "GORACE=atexit_sleep_ms=0")
	m.parent.Command = func(string) *exec.Cmd { return m.agent }
	err = m.parent.Start()
	if m.swtpm != nil {
		m.checkDoorClosed()
	}
	return err
}

func (m *machine) checkDoorClosed() {
	m.tb.Helper()
	pcrs, err := m.parent.TPM.ReadPCRs(m.tb.Context())
	testenv.Must(m.tb, err)
	testenv.Equal(m.tb, "the door is open", pcrs.DoorOpen(), false)
}

// typesPIN stands for the user at systemd-ask-password, with a line of shell.
func (m *machine) typesPIN(shell string) {
	// A file that this process wrote could still be open in another test's child, and would not run.
	testenv.Must(m.tb, exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0"; chmod +x "$0"`, m.in("ask"), shell).Run())
}

// ends waits for the agent, and reports whether it was killed, as it is after a scrub.
func (m *machine) ends() (killed bool) {
	_ = m.agent.Wait() // the status is the result
	return m.agent.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

func (m *machine) console() string {
	text, _ := os.ReadFile(m.in("console")) // nothing may have been said
	return string(text)
}

func (m *machine) hears(phrase string) {
	m.tb.Helper()
	defer func() { m.tb.Log(m.console()) }()
	testenv.Eventually(m.tb, phrase, func() bool { return strings.Contains(m.console(), phrase) })
}

func (m *machine) failed() bool { return disk.ReadBoot(m.parent.StateFile).Failed }

// A question is one that systemd-cryptsetup asks.
type question struct {
	tb testing.TB
	fd int
}

func ask(tb testing.TB, dir, name, id string) question {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	testenv.Must(tb, err)
	tb.Cleanup(func() { unix.Close(fd) })
	socket := filepath.Join(dir, "sck."+name)
	testenv.Must(tb, unix.Bind(fd, &unix.SockaddrUnix{Name: socket}))
	testenv.Must(tb, unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &unix.Timeval{Sec: 60}))
	testenv.Write(tb, filepath.Join(dir, "ask."+name), "[Ask]\nSocket="+socket+"\nMessage=Passphrase\nId="+id+"\n")
	return question{tb, fd}
}

func (m *machine) ask() question { return ask(m.tb, m.Dir, "root", "cryptsetup:"+string(m.volume)) }

func (q question) receive(flags int) string {
	packet := make([]byte, 1024)
	n, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		n, _, err = unix.Recvfrom(q.fd, packet, flags)
	}
	return string(packet[:max(n, 0)])
}

// answer waits for a passphrase.
func (q question) answer() string {
	q.tb.Helper()
	passphrase, ok := strings.CutPrefix(q.receive(0), "+")
	if !ok {
		q.tb.Fatal("no passphrase came")
	}
	return passphrase
}

func (q question) checkUnanswered() {
	q.tb.Helper()
	testenv.Equal(q.tb, "the answer", q.receive(unix.MSG_DONTWAIT), "")
}

// checkOpens tries a passphrase that must be keyprint's own.
func (m *machine) checkOpens(passphrase string) {
	m.tb.Helper()
	testenv.Equal(m.tb, "it is the user's passphrase", passphrase == testenv.Passphrase, false)
	testenv.Must(m.tb, m.volume.Try(m.tb.Context(), rig.Secret(m.tb, passphrase)))
}
