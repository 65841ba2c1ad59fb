package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	godbus "github.com/godbus/dbus/v5"
	"github.com/msteinert/pam/v2"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/sandbox"
)

// A machine is a sandbox, and the three ways to ask it for a verdict.
type machine struct {
	*sandbox.Sandbox
	ctx           context.Context
	bus           *godbus.Conn
	user, service string
}

func withMachine(ctx context.Context, tpmDelay time.Duration, f func(*machine) error) error {
	bin, err := filepath.Abs("bin")
	if err != nil {
		return err
	}
	me, err := user.Current()
	if err != nil {
		return err
	}
	s, err := sandbox.Start(ctx, bin, tpmDelay)
	if err != nil {
		return err
	}
	defer s.Close()
	bus, err := godbus.Connect(s.Bus())
	if err != nil {
		return err
	}
	defer bus.Close()
	return f(&machine{s, ctx, bus, me.Username, "login"})
}

func (m *machine) keyprint(args ...string) error {
	if out, err := m.Command("keyprint", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("keyprint %s: %w: %s", args[0], err, out)
	}
	return nil
}

func (m *machine) feed(s shots) (err error) {
	for sensor, files := range s {
		err = errors.Join(err, sandbox.Feed(m.Sandbox.Sandbox).Put(sensor, files))
	}
	return err
}

func (m *machine) keyprintOn(s shots, args ...string) error {
	return errors.Join(m.feed(s), m.keyprint(args...))
}

func (m *machine) enrol(trait, scheme string, s shots) error {
	return m.keyprintOn(s, "enroll", trait, "--scheme", scheme)
}

func (m *machine) resetFailures() error {
	return m.bus.Object(dbus.Name, dbus.Path).Call(dbus.Name+".ResetFailures", 0, "", []byte{}).Err
}

// feeding prepares each trial with the next file, and no lockout.
func (m *machine) feeding(s shots) func(int) error {
	return func(trial int) error {
		next := shots{}
		for sensor, files := range s {
			next[sensor] = files[trial%len(files):][:1]
		}
		return errors.Join(m.resetFailures(), m.feed(next))
	}
}

// cold also kills the daemon before each trial.
func (m *machine) cold(prepare func(int) error) func(int) error {
	return func(trial int) error {
		if err := prepare(trial); err != nil {
			return err
		}
		pid, err := m.pid(dbus.Name)
		if err != nil {
			return err
		}
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			return err
		}
		for _, gone := m.pid(dbus.Name); gone == nil; _, gone = m.pid(dbus.Name) {
			time.Sleep(time.Millisecond)
		}
		return nil
	}
}

func (m *machine) pid(name string) (int, error) {
	var pid uint32
	err := m.bus.BusObject().Call("org.freedesktop.DBus.GetConnectionUnixProcessID", 0, name).Store(&pid)
	return int(pid), err
}

// viaPAM covers pam_start to pam_end, so loading the module counts.
func (m *machine) viaPAM() (bool, error) { return m.converse(func(pam.Style) {}) }

// converse reports each message that PAM shows.
func (m *machine) converse(shown func(pam.Style)) (bool, error) {
	last := ""
	t, err := pam.StartConfDir(m.service, m.user, pam.ConversationFunc(func(style pam.Style, text string) (string, error) {
		last = text
		shown(style)
		return "", nil
	}), m.PAMDir())
	if err != nil {
		return false, err
	}
	result := t.Authenticate(0)
	if result != nil && !errors.Is(result, pam.ErrAuth) && !errors.Is(result, pam.ErrMaxtries) {
		return false, errors.Join(fmt.Errorf("%w: %s", result, last), t.End())
	}
	return result == nil, t.End()
}

func (m *machine) viaDBus() (bool, error) {
	c, err := dbus.Dial(m.ctx, m.Bus(), uint32(os.Geteuid()), dbus.LoginPatience)
	if err != nil {
		return false, err
	}
	defer c.Close()
	verdict, err := c.Verify(m.ctx, api.Request{Service: m.service})
	return verdict.Matched, err
}

func (m *machine) viaCommand() (bool, error) {
	err := m.keyprint("verify", "--service", m.service)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, nil
	}
	return err == nil, err
}

// footprint prints the daemon's memory, and the CPU time that it takes while idle.
func (m *machine) footprint() error {
	pid, err := m.pid(dbus.Name)
	if err != nil {
		return err
	}
	// By then the daemon has let go of its networks.
	const settle, idle = 16 * time.Second, 5 * time.Second
	time.Sleep(settle)
	before := cpuTime(pid)
	time.Sleep(idle)
	used := cpuTime(pid) - before
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return err
	}
	megabytes := func(field string) (mb float64) {
		_, _ = fmt.Sscan(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), &mb)
		return mb / 1024
	}
	fmt.Printf("  daemon memory: %.0f MB idle, %.0f MB at its peak; CPU in %v of idling: %v\n", megabytes("VmRSS"), megabytes("VmHWM"), idle, used)
	return nil
}

func cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		text, _ := os.ReadFile(thread) // a thread that has ended used nothing more
		ns, _, _ := strings.Cut(string(text), " ")
		d, _ := time.ParseDuration(ns + "ns")
		total += d
	}
	return total
}
