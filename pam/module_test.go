// These tests load the real module into a real PAM application.
package pam_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	godbus "github.com/godbus/dbus/v5"
	"github.com/msteinert/pam/v2"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/sandbox"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

const (
	success     = 0
	refused     = int(pam.ErrAuth)
	unavailable = int(pam.ErrAuthinfoUnavail)
	wrong       = int(pam.ErrSystem) // what the rig's password rule returns
)

type machine struct {
	*rig.Rig
	t *testing.T
	// bin holds the module and its helper. host is the command that starts a PAM application.
	bin  string
	host []string
}

// compile builds C as strictly as the Makefile does, and returns out.
func compile(tb testing.TB, out string, args ...string) string {
	tb.Helper()
	if said, err := exec.Command("cc", append([]string{"-std=c23", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-g", "-o", out}, args...)...).CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, said)
	}
	return out
}

// bare returns a machine with a PAM application and no bus.
func bare(t *testing.T) machine {
	t.Parallel()
	r := rig.New(t)
	return machine{r, t, testenv.Bin(t), []string{compile(t, r.Dir.In("host"), "testdata/host.c", "-lpam", "-lpam_misc")}}
}

func enrolled(t *testing.T) machine {
	m := bare(t)
	m.EnrolPalm("", 1)
	m.Serve()
	return m
}

func (m machine) rule(control, args string) string {
	return fmt.Sprintf("auth %s %s %s\n", control, sandbox.PAMModule(m.Dir, m.bin), args)
}

// usual is the stack that the manual gives.
func (m machine) usual(args string) { m.Stack("login", m.rule("sufficient", args)+m.PasswordRule()) }

func (m machine) command(habit ...string) *exec.Cmd {
	return exec.Command(m.host[0], slices.Concat(m.host[1:], []string{m.Dir.PAMDir(), "login", m.User}, habit)...)
}

// login types those lines and expects that result. It returns what was shown.
func (m machine) login(cmd *exec.Cmd, want int, lines ...string) string {
	m.t.Helper()
	cmd.Stdin = strings.NewReader(strings.Join(append(lines, ""), "\n"))
	out, _ := cmd.CombinedOutput()
	testenv.Equal(m.t, fmt.Sprintf("the result after %q", out), cmd.ProcessState.ExitCode(), want)
	return string(out)
}

func (m machine) shows(out, phrase string, times int) {
	m.t.Helper()
	testenv.Equal(m.t, fmt.Sprintf("%q in %q", phrase, out), strings.Count(out, phrase), times)
}

func TestPromptMode(t *testing.T) {
	m := enrolled(t)
	m.usual("timeout=60")
	opens := m.Palm.Opens()
	m.Palm.Feed(rig.Probe(1))
	m.shows(m.login(m.command(), success, rig.Password), "Password:", 1)
	m.login(m.command(), wrong, "wrong")
	testenv.Equal(t, "sensor starts for typed passwords", m.Palm.Opens(), opens)

	m.shows(m.login(m.command(), success, ""), "login: show your palm", 1)
	m.Palm.Feed(rig.Probe(2))
	out := m.login(m.command(), success, "", rig.Password)
	m.shows(out, "not recognised", 1)
	m.shows(out, "Password:", 2)
}

func TestNowModeInAnyHost(t *testing.T) {
	m := enrolled(t)
	m.Stack("login", m.rule("required", "mode=now timeout=60")+"auth optional pam_permit.so\n")
	for _, habit := range []string{"none", "forks", "threads", "ignores-sigchld", "reaps", "ticks", "closes-stdio"} {
		m.Palm.Feed(rig.Probe(2))
		m.login(m.command(habit), refused)
		m.Palm.Feed(rig.Probe(1))
		m.shows(m.login(m.command(habit), success), "Password", 0)
	}
	m.Palm.Feed()
	m.login(m.command(), unavailable)
}

func TestStrangersLearnNothingAndStartNoSensor(t *testing.T) {
	m := enrolled(t)
	m.usual("mode=now")
	opens := m.Palm.Opens()
	m.Palm.Feed(rig.Probe(1))
	want := m.login(m.command("remote"), wrong, "wrong")
	testenv.Equal(t, "what a remote user sees", strings.TrimSpace(want), "Password:")
	for _, m.User = range []string{"nobody", "no such user", "-reset", "\xff"} {
		m.login(m.command(), wrong, "wrong")
	}
	for _, m.User = range []string{"nobody", "no such user"} {
		testenv.Equal(t, m.User, m.login(m.command(), wrong, "wrong"), want)
	}
	testenv.Equal(t, "sensor starts", m.Palm.Opens(), opens)
}

func TestThePasswordLiftsALockout(t *testing.T) {
	m := enrolled(t)
	m.Stack("login", m.rule("sufficient", "")+m.PasswordRule()+m.rule("optional", "mode=reset"))
	for range 5 {
		m.Expect("", 2, false)
	}
	m.shows(m.login(m.command(), wrong, "", "wrong"), "too many failed attempts", 1)
	_, err := m.TryPalm("", 1)
	testenv.Is(t, err, api.LockedOut)
	m.login(m.command(), success, rig.Password)
	m.Expect("", 1, true)
}

type yesMan struct{}

func (yesMan) Verify(string, map[string]string) (bool, string, *godbus.Error) { return true, "", nil }

func impersonate(m machine) *godbus.Conn {
	m.StartBus()
	conn := m.Connect()
	testenv.Must(m.t, conn.Export(yesMan{}, dbus.Path, dbus.Name))
	_, err := conn.RequestName(dbus.Name, 0)
	testenv.Must(m.t, err)
	return conn
}

func TestOnlyThePAMLineChoosesTheDaemon(t *testing.T) {
	m := bare(t)
	impersonate(m)
	m.Stack("login", m.rule("required", "mode=now"))
	m.login(m.command(), success) // so the impostor does work

	m.Stack("login", m.rule("required", fmt.Sprint("mode=now owner=", os.Geteuid()+1)))
	m.shows(m.login(m.command(), unavailable), "not believed", 1)

	// This helper stands in for the real one, to show what that would inherit.
	testenv.Write(t, m.Dir.In("spy"), "#!/bin/sh\nprintf \"U[$DBUS_SYSTEM_BUS_ADDRESS]\" >&3\n")
	for helper, want := range map[string]string{"": "cannot reach the bus", " helper=" + m.Dir.In("spy"): "[]"} {
		m.Stack("login", m.rule("required", "mode=now bus=unix:path="+m.Dir.In("absent")+helper))
		cmd := m.command()
		cmd.Env = []string{"DBUS_SYSTEM_BUS_ADDRESS=" + m.Dir.Bus(), "DBUS_SESSION_BUS_ADDRESS=" + m.Dir.Bus(), "KEYPRINT_SANDBOX=" + string(m.Dir)}
		m.shows(m.login(cmd, unavailable), want, 1)
	}
}

func TestThePasswordAlwaysWorks(t *testing.T) {
	helper := func(script string) func(machine) string {
		return func(m machine) string {
			testenv.Write(m.t, m.Dir.In("helper"), "#!/bin/sh\n"+script)
			return "timeout=1 helper=" + m.Dir.In("helper")
		}
	}
	for want, fault := range map[string]func(machine) string{
		"cannot reach the bus":    func(machine) string { return "" },
		"daemon is not running":   func(m machine) string { m.StartBus(); return "" },
		"helper did not start":    func(m machine) string { return "helper=" + m.Dir.In("absent") },
		"helper ended early":      helper("exit 0"),
		"helper is not answering": helper("exec sleep 600"),
		"Password:":               func(machine) string { return "mode=nonsense" },
		"daemon is not answering": func(m machine) string {
			conn := impersonate(m)
			conn.Eavesdrop(make(chan *godbus.Message, 100)) // from now on it handles nothing
			hangUp := func() {
				conn.Eavesdrop(nil) // or godbus may send on the channel that Close has closed
				conn.Close()
			}
			// A helper that waited for the attempt's own timeout would see it leave instead.
			leave := time.AfterFunc(30*time.Second, hangUp)
			m.t.Cleanup(func() { leave.Stop(); hangUp() })
			return "timeout=60"
		},
		"call to the keyprint daemon failed": func(m machine) string {
			conn := impersonate(m)
			testenv.Must(m.t, conn.ExportMethodTable(map[string]any{
				"Verify": func(string, map[string]string) *godbus.Error { conn.Close(); return nil },
			}, dbus.Path, dbus.Name))
			return ""
		},
	} {
		t.Run(want, func(t *testing.T) {
			m := bare(t)
			m.usual("mode=now " + fault(m))
			out := m.login(m.command(), success, rig.Password)
			m.shows(out, want, 1)
			m.shows(out, "Password:", 1)
		})
	}
}

func TestAFreshLockerThatNobodyAskedWaitsForTheFaceToLeave(t *testing.T) {
	m := bare(t)
	frames := m.Real("face-nuaa-live/0003/0[1-4].jpg")
	_, err := m.EnrolOnCamera(api.EnrolRequest{Trait: "face"}, frames[:3]...)
	testenv.Must(t, err)
	m.Serve()
	locker := func() *exec.Cmd { return exec.Command(m.Dir.In("host"), m.Dir.PAMDir(), "kde", m.User) }
	m.Stack("kde", m.rule("required", "mode=now timeout=60"))
	m.Camera.Feed(frames[3])
	m.shows(m.login(locker(), unavailable), "decide on: the screen was just locked", 1)
	m.Stack("kde", m.rule("required", "timeout=60"))
	m.Camera.Feed(frames[3])
	m.login(locker(), success, "")
}

func TestSudosPromptNamesTheCommand(t *testing.T) {
	m := enrolled(t)
	m.Stack("sudo", m.rule("required", "mode=now"))
	testenv.Must(t, os.Symlink(m.Dir.PAMDir(), m.Dir.In("\x1b[2J")))
	cmd := exec.Command(m.Dir.In("host"), "\x1b[2J", "sudo", m.User)
	cmd.Dir = string(m.Dir)
	m.Palm.Feed()
	m.shows(m.login(cmd, unavailable), "sudo \ufffd[2J sudo "+m.User+": show your palm", 1)
}

func TestAMatchHandsTheStoredPasswordToLaterModules(t *testing.T) {
	m := enrolled(t)
	// The last line stands for a keyring, which the jump must not skip.
	stack := func(args string) string {
		return m.rule("[success=1 default=ignore]", "mode=now timeout=60 "+args) + "auth requisite pam_deny.so\nauth required pam_permit.so\n" + m.PasswordRule()
	}
	testenv.Must(t, m.StorePassword(t.Context(), rig.Root(), "", rig.Secret(t, rig.Password), true))
	for args, want := range map[string]int{"keyring": success, "": wrong} {
		m.Stack("login", stack(args))
		m.Palm.Feed(rig.Probe(1))
		m.shows(m.login(m.command(), want, "typed"), "orrect", 0)
	}

	testenv.Write(t, m.Dir.In("check-password"), "#!/bin/sh\n[ \"$(tr -d '\\0')\" = changed ]\n")
	m.changePassword("changed")
	m.Stack("login", stack("keyring"))
	m.Palm.Feed(rig.Probe(1))
	m.shows(m.login(m.command(), success), "Password", 0)
}

// changePassword has pam_new stand for pam_unix, which would change this machine's own password.
func (m machine) changePassword(to string) {
	m.t.Helper()
	module := compile(m.t, m.Dir.In("pam_new.so"), "-shared", "-fPIC", "testdata/pam_new.c", "-lpam")
	m.Stack("login", "password required "+module+"\n"+strings.Replace(m.rule("optional", ""), "auth", "password", 1))
	m.login(m.command("passwd"), success, to, to)
}
