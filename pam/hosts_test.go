package pam_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"keyprint/internal/sandbox"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/pam/stack"
)

// documented returns the stacks in docs/install.md by service. Each block there opens with a comment that names them.
func documented(t *testing.T) map[string]string {
	page := testenv.Read(t, filepath.Join(testenv.Root(), "docs", "install.md"))
	stacks := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```\n# (.*?)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		for service := range strings.SplitSeq(block[1], ", ") {
			stacks[service] = block[2]
		}
	}
	return stacks
}

// installStacks aims each module at the machine's own files, and changes no line's place or control.
func (m machine) installStacks(module string) {
	testenv.Must(m.t, os.MkdirAll(m.Dir.In("tally"), 0o700))
	local := strings.NewReplacer(
		"pam_keyprint.so", module+" timeout=60",
		"pam_unix.so nullok try_first_pass", "pam_exec.so quiet expose_authtok "+m.Dir.In("check-password"),
		"pam_faillock.so", "pam_faillock.so deny=2 even_deny_root nodelay dir="+m.Dir.In("tally"),
		"pam_nologin.so", "pam_nologin.so file="+m.Dir.In("nologin"),
		// Some versions of libpam look for an included file only in /etc/pam.d.
		"include    ", "include "+m.Dir.PAMDir()+"/",
		"include  ", "include "+m.Dir.PAMDir()+"/",
	)
	for service, text := range documented(m.t) {
		m.Stack(service, local.Replace(text))
	}
}

func TestTheDocumentedStacksPassTheAudit(t *testing.T) {
	dir := t.TempDir()
	for service, text := range documented(t) {
		testenv.Write(t, filepath.Join(dir, service), text)
	}
	files := stack.AuditAll(stack.Services(dir))
	testenv.Equal(t, "files that use keyprint", len(files), 4)
	for _, err := range files {
		testenv.Must(t, err)
	}
}

func TestTheDocumentedStacks(t *testing.T) {
	for service, host := range map[string]struct {
		// atOnce hosts start the sensor with no reply; the others here have no terminal, and need an empty one.
		atOnce, noPassword, nologin bool
	}{
		"login":           {nologin: true},
		"sudo":            {},
		"polkit-1":        {atOnce: true},
		"gdm-password":    {nologin: true},
		"gdm-fingerprint": {atOnce: true, noPassword: true, nologin: true},
		"sddm":            {nologin: true},
		"kde":             {},
		"kde-fingerprint": {atOnce: true, noPassword: true, nologin: true},
		"kde-face":        {atOnce: true, noPassword: true, nologin: true},
		"swaylock":        {nologin: true},
		"hyprlock":        {nologin: true},
	} {
		t.Run(service, func(t *testing.T) {
			m := bare(t)
			if os.Geteuid() == 0 {
				m.User = "nobody" // pam_nologin lets root in
			}
			m.EnrolPalm(m.User, 1)
			m.Serve()
			m.installStacks(sandbox.PAMModule(m.Dir, testenv.Bin(t)))
			opens := func(want bool, service string, lines ...string) string {
				t.Helper()
				cmd := exec.Command(m.Dir.In("host"), m.Dir.PAMDir(), service, m.User)
				cmd.Stdin = strings.NewReader(strings.Join(append(lines, ""), "\n"))
				out, err := cmd.CombinedOutput()
				testenv.Equal(t, fmt.Sprintf("success after %q, with the output %q", lines, out), err == nil, want)
				return string(out)
			}
			show := func(palm uint64, want bool, typed ...string) string {
				t.Helper()
				m.Palm.Feed(rig.Probe(palm))
				if !host.atOnce {
					typed = append([]string{""}, typed...)
				}
				return opens(want, service, typed...)
			}

			show(1, true)
			m.shows(show(2, !host.noPassword, rig.Password), "not recognised", 1)

			testenv.Write(t, m.Dir.In("nologin"), "closed for repairs")
			show(1, !host.nologin)
			testenv.Must(t, os.Remove(m.Dir.In("nologin")))

			opens(false, "login", "wrong")
			opens(false, "login", "wrong")
			starts := m.Palm.Opens()
			m.shows(show(1, false), "account is locked", 1)
			testenv.Equal(t, "sensor starts for a locked account", m.Palm.Opens(), starts)
			testenv.Must(t, os.RemoveAll(m.Dir.In("tally")))

			m.installStacks(m.Dir.In("absent.so"))
			opens(!host.noPassword, service, rig.Password)
			opens(false, service, "wrong")
		})
	}
}
