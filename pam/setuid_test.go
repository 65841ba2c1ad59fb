package pam_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/daemon/logind"
	"keyprint/dbus"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

var asNobody = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}

// setuid returns a machine whose host is setuid root, as sudo is, and a function
// that starts it as the user "nobody", after some words of shell. The child gets
// it as a descriptor: only root can reach its folder, so no other user can run it.
func setuid(t *testing.T) (machine, func(before string) *exec.Cmd) {
	var tmp unix.Statfs_t
	testenv.Must(t, unix.Statfs(os.TempDir(), &tmp))
	if barred, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); os.Geteuid() != 0 || barred == 1 || tmp.Flags&unix.ST_NOSUID != 0 {
		testenv.Skip(t, "a setuid host needs root, and a $TMPDIR where setuid works")
	}
	m := bare(t)
	m.User = "nobody"
	m.EnrolPalm(m.User, 1)
	testenv.Must(t, os.Chmod(m.host[0], os.ModeSetuid|0o755))
	host, err := os.Open(m.host[0])
	testenv.Must(t, err)
	t.Cleanup(func() { host.Close() })
	return m, func(before string) *exec.Cmd {
		cmd := exec.Command("sh", "-c", before+` /proc/self/fd/3 "$@"`, "sh", m.Dir.PAMDir(), "login", m.User, "setuid")
		cmd.ExtraFiles, cmd.SysProcAttr, cmd.Dir = []*os.File{host}, asNobody, "/"
		return cmd
	}
}

// decides expects the right palm and the password to pass, and nothing else.
func (m machine) decides(start func() *exec.Cmd) {
	m.t.Helper()
	m.Palm.Feed(rig.Probe(2))
	m.shows(m.login(start(), wrong, "wrong"), "not recognised", 1)
	m.Palm.Feed(rig.Probe(2))
	m.login(start(), success, rig.Password)
	m.Palm.Feed(rig.Probe(1))
	m.login(start(), success)
}

func TestASetuidHostsEnvironmentDecidesNothing(t *testing.T) {
	m, start := setuid(t)
	m.Serve()
	lure := machine{Rig: rig.New(t), t: t}
	impersonate(lure)
	testenv.Write(t, m.Dir.In("yes.c"), "#include <unistd.h>\n__attribute__((constructor)) static void yes(void) { _exit(write(3, \"Y\", 1) < 0); }\n")
	yes := compile(t, lure.Dir.In("yes.so"), "-shared", "-fPIC", m.Dir.In("yes.c"))
	testenv.Write(t, lure.Dir.In("keyprint-pam"), "#!/bin/sh\nprintf Y >&3\n")
	env := strings.NewReplacer("<bus>", lure.Dir.Bus(), "<dir>", string(lure.Dir), "<lib>", yes).Replace(
		"exec env DBUS_SYSTEM_BUS_ADDRESS=<bus> DBUS_SESSION_BUS_ADDRESS=<bus> DBUS_STARTER_ADDRESS=<bus> XDG_RUNTIME_DIR=<dir> " +
			"LD_PRELOAD=<lib> LD_AUDIT=<lib> LD_LIBRARY_PATH=<dir> GODEBUG=inittrace=1,gctrace=1 GOTRACEBACK=crash GOMEMLIMIT=nonsense " +
			"KEYPRINT_SANDBOX=<dir> KEYPRINT_MODELS=<dir> PATH=<dir> HOME=<dir> TMPDIR=<dir> USER=root LC_ALL=../..")
	m.usual("mode=now timeout=60")
	for _, before := range []string{env, "umask 777; exec", "umask 0; exec", "exec env --block-signal", "exec env --ignore-signal=HUP,INT,QUIT,PIPE,TERM,URG,SEGV"} {
		m.decides(func() *exec.Cmd { return start(before) })
	}

	m.usual("mode=now timeout=60 helper=" + compile(t, m.Dir.In("spy"), "testdata/spy.c"))
	out := m.login(start(strings.Replace(env, "exec env", "exec 7</dev/null env --block-signal --ignore-signal=HUP,TERM", 1)), success, rig.Password)
	m.shows(out, "inherited 0 variables, 0 descriptors and 0 signal settings", 1)
}

func TestASetuidHostsLimitsCostOnlyTheSensor(t *testing.T) {
	m, start := setuid(t)
	m.Serve()
	tried := 0
	for _, limit := range []string{"nofile=5", "nofile=7", "nofile=8", "nofile=9", "nofile=12", "as=16000000", "as=200000000", "data=4000000", "stack=131072", "nproc=0", "fsize=0", "memlock=0", "sigpending=0"} {
		limited := func() *exec.Cmd { return start("exec prlimit --" + limit) }
		m.Stack("login", m.PasswordRule())
		control := limited()
		control.Stdin = strings.NewReader(rig.Password + "\n")
		if control.Run() != nil {
			continue // the host cannot check a password even without keyprint
		}
		tried++
		m.usual("mode=now timeout=60")
		m.Palm.Feed(rig.Probe(2))
		m.login(limited(), wrong, "wrong")
		m.Palm.Feed(rig.Probe(2))
		m.login(limited(), success, rig.Password)
		m.Expect(m.User, 1, true)
	}
	testenv.Equal(t, "most limits were tried", tried > 5, true)
}

// A tap stands for logind, and notes the pid of the last helper that called.
type tap struct {
	*rig.Sessions
	pid atomic.Uint32
}

func (t *tap) OfProcess(ctx context.Context, pid uint32) (*logind.Session, error) {
	t.pid.Store(pid)
	return t.Sessions.OfProcess(ctx, pid)
}

// meddle serves the daemon, and returns a function that runs a login and calls f with the helper's pid while the sensor waits.
func (m machine) meddle() func(cmd *exec.Cmd, f func(helper int), want int, lines ...string) string {
	caller := &tap{Sessions: m.Logind}
	m.Sessions = caller
	m.Serve()
	return func(cmd *exec.Cmd, f func(int), want int, lines ...string) string {
		m.t.Helper()
		m.Palm.Hold()
		var out strings.Builder
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(strings.Join(append(lines, ""), "\n")), &out, &out
		testenv.Must(m.t, cmd.Start())
		testenv.Eventually(m.t, "the sensor started", m.Palm.Running)
		f(int(caller.pid.Load()))
		_ = cmd.Wait()
		testenv.Equal(m.t, "the result after "+out.String(), cmd.ProcessState.ExitCode(), want)
		testenv.Eventually(m.t, "the sensor stopped", func() bool { return !m.Palm.Running() })
		return out.String()
	}
}

// The helper of a setuid host has the user's real uid, so the user may signal it.
func TestSignallingTheHelperOpensNothing(t *testing.T) {
	m, start := setuid(t)
	login := m.meddle()
	m.usual("mode=now timeout=60")
	for _, signal := range []string{"HUP", "INT", "QUIT", "ABRT", "KILL", "SEGV", "TERM"} {
		send := func(helper int) {
			kill := exec.Command("sh", "-c", fmt.Sprintf("kill -s %s %d", signal, helper))
			kill.SysProcAttr, kill.Dir = asNobody, "/"
			testenv.Must(t, kill.Run())
		}
		m.shows(login(start("exec"), send, wrong, "wrong"), "goroutine", 0)
		m.shows(login(start("exec"), send, success, rig.Password), "ended early", 1)
	}
}

func TestTheSensorStopsWhenTheHostIsKilled(t *testing.T) {
	m := bare(t)
	m.EnrolPalm("", 1)
	m.usual("mode=now timeout=60")
	cmd := m.command()
	m.meddle()(cmd, func(int) { testenv.Must(t, cmd.Process.Kill()) }, -1)
}

// A busy machine, or Ctrl-Z, keeps the helper off the processor for longer than it gives the daemon.
func TestAStalledHelperDoesNotBlameTheDaemon(t *testing.T) {
	m := bare(t)
	m.EnrolPalm("", 1)
	m.usual("mode=now timeout=60")
	m.meddle()(m.command(), func(helper int) {
		testenv.Must(t, syscall.Kill(helper, syscall.SIGSTOP))
		time.Sleep(dbus.LoginPatience)
		testenv.Must(t, syscall.Kill(helper, syscall.SIGCONT))
		time.Sleep(dbus.LoginPatience / 10) // for it to look at its clock
		m.Palm.Feed(rig.Probe(1))
	}, success)
}
