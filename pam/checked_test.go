package pam_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

// sanitised builds the module and a host in dir, and returns the host. At a fault it exits with 1, which no test expects.
func sanitised(tb testing.TB, dir string) string {
	sources, err := filepath.Glob("module/*.c")
	testenv.Must(tb, err)
	checks := []string{"-fsanitize=address,undefined", "-fno-sanitize-recover=all"}
	compile(tb, filepath.Join(dir, "pam_keyprint.so"), slices.Concat(checks, sources, []string{`-DHELPER_PATH="/nonexistent"`, "-shared", "-fPIC", "-lpam"})...)
	// Some kernels would put a position-independent host where the sanitizer keeps its heap.
	return compile(tb, filepath.Join(dir, "checked-host"), append(checks, "-no-pie", "testdata/host.c", "-lpam", "-lpam_misc")...)
}

func TestEveryModeUnderTheSanitizers(t *testing.T) {
	m := enrolled(t)
	testenv.Must(t, os.Symlink(filepath.Join(m.bin, "keyprint-pam"), m.Dir.In("keyprint-pam")))
	m.bin, m.host = string(m.Dir), []string{sanitised(t, string(m.Dir))}
	m.everyMode()
}

func TestEveryModeUnderValgrind(t *testing.T) {
	m := enrolled(t)
	m.host = append([]string{"valgrind", "--quiet", "--error-exitcode=99", "--leak-check=full", "--child-silent-after-fork=yes", "--read-inline-info=no", "--vgdb=no"}, m.host...)
	m.everyMode()
}

func (m machine) everyMode() {
	testenv.Must(m.t, m.StorePassword(m.t.Context(), rig.Root(), "", rig.Secret(m.t, rig.Password), true))
	m.Stack("login", m.rule("sufficient", "timeout=x")+m.rule("sufficient", "mode=now helper=/nonexistent")+
		m.rule("sufficient", "mode=prompt timeout=60 verbose")+m.PasswordRule()+m.rule("optional", "mode=reset"))
	m.Palm.Feed(rig.Probe(2))
	m.shows(m.login(m.command(), success, "", rig.Password), "not recognised", 1)

	m.Stack("login", m.rule("required", "mode=now timeout=60 keyring")+m.PasswordRule())
	m.Palm.Feed(rig.Probe(1))
	m.login(m.command("forks"), success)
	m.changePassword(rig.Password)

	s := m.onTerminal()
	s.await("show your palm")
	s.Palm.Show(sensors.Frame{Image: rig.Probe(1)})
	s.end(success)
	s = m.onTerminal()
	s.await("show your palm")
	s.press("\x7f\x17" + strings.Repeat("ø", 400) + "\x7f\x17\x7fjunk\x15" + rig.Password + "\r")
	s.end(success)
	m.crowd()
}

// crowd runs eight logins in one host at once. Each has a verdict of its own to bring back.
func (m machine) crowd() {
	m.t.Helper()
	replay := compile(m.t, m.Dir.In("replay"), "testdata/replay.c")
	want := []int{success, refused, unavailable, success, refused, unavailable, success, refused}
	for i, result := range want[:7] {
		packets := m.Dir.In(fmt.Sprint("packets", i))
		testenv.Write(m.t, packets, strings.Repeat("P\n", 500)+map[int]string{success: "Ksecret\nY", refused: "N"}[result])
		m.Stack(fmt.Sprint("login", i), m.rule("required", "mode=now timeout=60 helper="+replay+" bus="+packets))
	}
	m.Stack("login7", m.rule("required", "mode=now timeout=60"))
	m.Palm.Feed(rig.Probe(2))
	out := m.login(m.command("crowd"), success)
	for i, result := range want {
		m.shows(out, fmt.Sprintf("<login%d %d>", i, result), 1)
	}
}

func TestStressThreadsKeepTheirOwnVerdicts(t *testing.T) {
	m := enrolled(t)
	for range testenv.Times(3, 200) {
		m.crowd()
		m.Expect("", 1, true) // which resets the count
	}
}
