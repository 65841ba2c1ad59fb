package pam_test

import (
	"fmt"
	"strings"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/pam/stack"
)

// libpam itself says whether a line shuts the password out, and the audit must agree.
func TestTheAuditReadsALineAsLibpamDoes(t *testing.T) {
	m := bare(t)
	replay := compile(t, m.Dir.In("replay"), "testdata/replay.c")
	for _, control := range []string{
		"sufficient", "optional", "required", "Requisite", "[sufficient]", "[required]", "suficient",
		"[success=done]", "[success=done default=ignore]", "[ success = done  default = ignore ]", "[success=done default = die]",
		"[success=done default=ok]", "[success=done auth_err=ignore]", "[success=done auth_err=ignore authinfo_unavail=ignore]",
		"[success=done auth_err=die default=ignore]", "[default=ignore authinfo_unavail=bad]", "[default=ignore default=die]",
		"required \\\n\n# a remark\n", "sufficient \\\n\n# a remark\n",
	} {
		works := true
		rule := m.rule(control, "mode=now helper="+replay+" bus="+m.Dir.In("packets"))
		for _, said := range []string{"N", "U"} {
			testenv.Write(t, m.Dir.In("packets"), said)
			m.Stack("login", rule+"auth required pam_permit.so\n")
			works = works && m.command().Run() == nil
		}
		err := stack.Audit(stack.Parse(rule + "auth required pam_unix.so\n"))
		if shuts := strings.Contains(fmt.Sprint(err), "shuts the password out"); shuts == works {
			t.Errorf("with %q the password works: %v; the audit says: %v", control, works, err)
		}
	}
}
