package stack

import (
	"path/filepath"
	"testing"

	"keyprint/internal/testenv"
)

const (
	unix     = "auth [success=1 default=ignore] pam_unix.so\nauth requisite pam_deny.so\nauth required pam_permit.so\n"
	jumping  = "auth [success=2 default=ignore] pam_keyprint.so keyring\n"
	enough   = "auth sufficient pam_keyprint.so\n"
	nologin  = "auth requisite pam_nologin.so\n"
	preauth  = "auth requisite pam_faillock.so preauth\n"
	counting = "auth [success=1 default=bad] pam_unix.so\nauth [default=die] pam_faillock.so authfail\nauth sufficient pam_faillock.so authsucc\n"
)

func expect(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" {
		testenv.Must(t, err)
	} else {
		testenv.Says(t, err, want)
	}
}

func TestAudit(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"auth sufficient pam_keyprint.so mode=terminal # comment\n@include common-auth", ""},
		{"auth [success=2 default=ignore] \\\n /lib/pam_keyprint.so timeout=60 mode=auto\n" + unix, ""},
		{"auth required pam_keyprint.so mode=now keyring\n@include common-account", ""},
		{"#auth required pam_keyprint.so\n@include common-auth", ""},
		{"\n-AUTH Required pam_keyprint.so\n@include common-auth", `line 2: "required" shuts the password out`},
		{"auth substack system-auth\nauth requisite pam_keyprint.so", `line 2: "requisite" shuts`},
		{"auth [success=2 default=die] pam_keyprint.so\n" + unix, "shuts the password out"},
		{"auth required pam_keyprint.so mode=reset", "shuts the password out"},
		{"auth sufficient pam_keyprint.so mode=fast", `does not take "mode=fast"`},
		{"session optional pam_keyprint.so", "only auth and password lines"},
		{"password optional pam_keyprint.so", ""},
		{"password sufficient pam_keyprint.so", "use optional"},

		{"auth sufficient pam_keyprint.so keyring\n" + unix, "skips the modules that open the keyring"},
		{"auth [success=done default=ignore] pam_keyprint.so keyring\n" + unix, "skips the modules that open the keyring"},
		{"auth [success=1 default=ignore] pam_keyprint.so\n" + unix, "lands on pam_deny.so"},
		{"auth [success=3 default=ignore] pam_keyprint.so\n" + unix, "leaves the stack"},
		{jumping + "@include common-auth", ""},

		{nologin + enough + unix, ""},
		{enough + nologin + unix, "gets past pam_nologin"},
		{enough + nologin + unix + "account required pam_nologin.so", ""},
		{jumping + unix + nologin, ""},
		{preauth + enough + counting, ""},
		{jumping + counting, ""},
		{enough + counting, "gets past pam_faillock"},
		{enough + preauth + counting, "gets past pam_faillock"},
		{"auth optional pam_faillock.so preauth\n" + enough + counting, "gets past pam_faillock"},
	} {
		t.Run(c.text, func(t *testing.T) { expect(t, Audit(Parse(c.text)), c.want) })
	}
}

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		testenv.Write(t, filepath.Join(dir, name), text)
	}
	return dir
}

func TestAuditFollowsIncludes(t *testing.T) {
	vendor := folder(t, map[string]string{"login": nologin + "@include common\n", "common": unix, "hidden": enough + nologin})
	for text, want := range map[string]string{
		enough + "auth include login":    "gets past pam_nologin",
		enough + "account include login": "",
		enough + "auth include locker":   "",
		"auth [success=1 default=ignore] pam_keyprint.so\nauth substack common\nauth required pam_permit.so": "",
		"auth [success=1 default=ignore] pam_keyprint.so\nauth include common\nauth required pam_permit.so":  "lands on pam_deny.so",
	} {
		dir := folder(t, map[string]string{"locker": text, "hidden": unix, "locker.dpkg-old": enough + nologin})
		files := AuditAll(Services(dir, vendor))
		testenv.Equal(t, "files that use keyprint", len(files), 1)
		expect(t, files[filepath.Join(dir, "locker")], want)
	}

	// Success ends only the substack.
	for control, want := range map[string]string{"substack": "", "include": "in the service login"} {
		dir := folder(t, map[string]string{"common": enough + unix, "login": "auth " + control + " common\n" + nologin})
		expect(t, AuditAll(Services(dir))[filepath.Join(dir, "common")], want)
	}
}

func TestSameJumps(t *testing.T) {
	const token = "auth [success=2 default=ignore] pam_u2f.so\n"
	expect(t, SameJumps(Parse(unix), Parse(jumping+unix)), "")
	expect(t, SameJumps(Parse(token+unix), Parse(jumping+token+unix)), "")
	expect(t, SameJumps(Parse(token+unix), Parse("auth [success=3 default=ignore] pam_u2f.so\n"+jumping+unix)), "")
	expect(t, SameJumps(Parse(token+unix), Parse(token+jumping+unix)), "line 1: its jump counts lines")
}
