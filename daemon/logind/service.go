package logind

import (
	"fmt"
	"os"
	"regexp"
)

// Service returns the PAM service of the system unit that a process belongs to,
// if that unit logs users in, and else "". Unlike a process's name, which a user
// can choose even for sudo, only root can put a process in such a unit.
func Service(pid uint32) string {
	groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // what is unknown gets no favours
	return ServiceOf(string(groups))
}

// ServiceOf is Service for the text of /proc/PID/cgroup.
func ServiceOf(groups string) string {
	unit := regexp.MustCompile(`(?m)^(?:0:|\d+:name=systemd):/system\.slice/(?:system-[\w\\]+\.slice/)?(\w+)(?:@[^/\n]*)?\.service$`).FindStringSubmatch(groups)
	if unit == nil {
		return ""
	}
	return map[string]string{
		"gdm": "gdm-fingerprint", "gdm3": "gdm-fingerprint", "lightdm": "lightdm", "sddm": "sddm", "greetd": "greetd",
		"getty": "login", "autovt": "login", "ssh": "sshd", "sshd": "sshd",
	}[unit[1]]
}
