package logind_test

import (
	"testing"

	"keyprint/daemon/logind"
	"keyprint/internal/testenv"
)

func TestOnlyASystemUnitNamesAService(t *testing.T) {
	for groups, want := range map[string]string{
		"0::/system.slice/gdm.service\n":                                                  "gdm-fingerprint",
		"0::/system.slice/system-getty.slice/getty@tty1.service\n":                        "login",
		"4:memory:/\n1:name=systemd:/system.slice/sddm.service\n":                         "sddm",
		"0::/system.slice/ssh.service\n":                                                  "sshd",
		"0::/system.slice/system-sshd.slice/sshd@3-10.0.0.1:22-10.0.0.2:5.service\n":      "sshd",
		"0::/system.slice/system-serial\\x2dgetty.slice/serial-getty@ttyS0.service\n":     "",
		"0::/system.slice/cron.service\n":                                                 "",
		"0::/user.slice/user-1000.slice/session-2.scope\n":                                "",
		"0::/user.slice/user-1000.slice/user@1000.service/system.slice/gdm.service\n":     "",
		"0::/user.slice/user-1000.slice/user@1000.service/0::/system.slice/gdm.service\n": "",
		"": "",
	} {
		testenv.Equal(t, groups, logind.ServiceOf(groups), want)
	}
}
