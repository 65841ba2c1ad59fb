package stack

import (
	"testing"

	"keyprint/internal/testenv"
)

func TestAudit(t *testing.T) {
	for text, want := range map[string]string{
		"auth sufficient pam_keyprint.so mode=terminal # comment\n@include common-auth":                   "",
		"auth [success=2 default=ignore] \\\n /lib/pam_keyprint.so timeout=60\nauth required pam_unix.so": "",
		"auth required pam_keyprint.so mode=now\n@include common-account":                                 "",
		"#auth required pam_keyprint.so\n@include common-auth":                                            "",
		"\n-AUTH Required pam_keyprint.so\n@include common-auth":                                          `line 2: "required" shuts the password out`,
		"auth substack system-auth\nauth requisite pam_keyprint.so":                                       `line 2: "requisite" shuts`,
		"auth sufficient pam_keyprint.so mode=fast":                                                       `does not take "mode=fast"`,
		"session optional pam_keyprint.so":                                                                "only auth lines",
	} {
		if err := Audit(Parse(text)); want == "" {
			testenv.Must(t, err)
		} else {
			testenv.Says(t, err, want)
		}
	}
}
