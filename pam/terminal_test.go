package pam_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

// A screen is a login on a terminal of its own.
type screen struct {
	machine
	cmd         *exec.Cmd
	keys, tty   *os.File
	before      unix.Termios
	mu          sync.Mutex
	shown       []byte
	readingDone chan struct{}
}

func (m machine) onTerminal(habit ...string) *screen {
	m.usual("mode=terminal")
	m.Palm.Hold()
	s := &screen{machine: m, cmd: m.command(habit...), readingDone: make(chan struct{})}
	var err error
	s.keys, s.tty, err = pty.Open()
	testenv.Must(m.t, err)
	s.before = s.settings()
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = s.tty, s.tty, s.tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	testenv.Must(m.t, s.cmd.Start())
	go func() {
		defer close(s.readingDone)
		buf := make([]byte, 1024)
		for err := error(nil); err == nil; {
			var n int
			n, err = s.keys.Read(buf)
			s.mu.Lock()
			s.shown = append(s.shown, buf[:n]...)
			s.mu.Unlock()
		}
	}()
	return s
}

func (s *screen) settings() unix.Termios {
	settings, err := unix.IoctlGetTermios(int(s.tty.Fd()), unix.TCGETS)
	testenv.Must(s.t, err)
	return *settings
}

func (s *screen) await(phrase string) {
	s.t.Helper()
	testenv.Eventually(s.t, "the terminal showed "+phrase, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Contains(string(s.shown), phrase)
	})
}

func (s *screen) press(keys string) {
	_, err := s.keys.WriteString(keys)
	testenv.Must(s.t, err)
}

// end expects that exit status, a restored terminal and a stopped sensor.
func (s *screen) end(want int) string {
	s.t.Helper()
	stuck := time.AfterFunc(time.Minute, func() { _ = s.cmd.Process.Kill() })
	_ = s.cmd.Wait()
	testenv.Equal(s.t, "the host ended by itself", stuck.Stop(), true)
	testenv.Equal(s.t, "the terminal's settings", s.settings(), s.before)
	s.tty.Close()
	<-s.readingDone
	s.keys.Close()
	testenv.Equal(s.t, "the result after "+string(s.shown), s.cmd.ProcessState.ExitCode(), want)
	testenv.Eventually(s.t, "the sensor stopped", func() bool { return !s.Palm.Running() })
	return string(s.shown)
}

func TestTerminalMatchNeedsNoKey(t *testing.T) {
	s := enrolled(t).onTerminal()
	s.await("show your palm")
	s.press("\r") // out of habit
	s.Palm.Show(sensors.Frame{Image: rig.Probe(1)})
	s.end(success)
}

func TestTypingStopsTheSensorAndLosesNoKey(t *testing.T) {
	m := enrolled(t)
	s := m.onTerminal()
	s.await("show your palm")
	s.press(rig.Password[:1])
	testenv.Eventually(t, "the first key stopped the sensor", func() bool { return !s.Palm.Running() })
	s.press(rig.Password[1:] + "\r")
	m.shows(s.end(success), "orrect", 0)

	for keys, want := range map[string]int{
		rig.Password + "\n":                  success,
		"junk\x15" + rig.Password + "\r":     success,
		"correct høø\x7frse\r":               success,
		"correct mistake\x17hørse\r":         success,
		"wrong\r":                            wrong,
		strings.Repeat("long", 500) + "\r":   wrong,
		"correct\x03" + rig.Password + "\r ": -1, // killed by SIGINT
	} {
		s := m.onTerminal()
		s.await("show your palm")
		s.press(keys)
		if out := s.end(want); want != -1 {
			m.shows(out, "rse", 0)
		}
	}
}

func TestThePromptOutlastsAFailedAttempt(t *testing.T) {
	m := enrolled(t)
	s := m.onTerminal()
	s.await("show your palm")
	s.Palm.Feed(rig.Probe(2))
	s.await("not recognised")
	s.press(rig.Password + "\r")
	m.shows(s.end(success), "orrect", 0)
}

func TestARemoteTerminalGetsTheHostsOwnPrompt(t *testing.T) {
	s := enrolled(t).onTerminal("remote")
	s.await("Password: ")
	testenv.Eventually(t, "echo went off", func() bool { return s.settings().Lflag&unix.ECHO == 0 })
	s.press(rig.Password + "\r")
	testenv.Equal(t, "the screen", strings.TrimSpace(s.end(success)), "Password:")
}

func TestTerminalModeWithoutATerminalPrompts(t *testing.T) {
	m := enrolled(t)
	m.usual("mode=terminal")
	m.login(m.command(), success, rig.Password)
}

func TestASignalAtThePromptLeavesTheTerminalAsItWas(t *testing.T) {
	m := enrolled(t)
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		for _, typed := range []string{"", "corr"} {
			s := m.onTerminal()
			s.await("show your palm")
			s.press(typed)
			testenv.Eventually(t, "a key stopped the sensor", func() bool { return s.Palm.Running() == (typed == "") })
			testenv.Must(t, s.cmd.Process.Signal(signal))
			s.end(-1)
			testenv.Equal(t, "what ended the host", s.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(), signal)
		}
	}
}

func TestThePasswordOutlastsASignalThatTheHostSurvives(t *testing.T) {
	m := enrolled(t)
	s := m.onTerminal("handles-sigterm")
	s.await("show your palm")
	testenv.Must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	s.await("\nPassword: ") // the host's own
	testenv.Eventually(t, "echo went off", func() bool { return s.settings().Lflag&unix.ECHO == 0 })
	s.press(rig.Password + "\r")
	s.end(success)

	for _, habit := range []string{"ignores-sighup", "ticks"} {
		s := m.onTerminal(habit)
		s.await("show your palm")
		if habit == "ignores-sighup" {
			testenv.Must(t, s.cmd.Process.Signal(syscall.SIGHUP))
		}
		s.Palm.Show(sensors.Frame{Image: rig.Probe(1)})
		s.end(success)
	}
}
