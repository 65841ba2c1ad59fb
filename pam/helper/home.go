package helper

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// homeLocked reports whether a user's home is shut, and is one that their
// password opens. root is "/" outside tests.
func homeLocked(root, user, home string) bool {
	var stat unix.Statx_t
	found := unix.Statx(unix.AT_FDCWD, home, 0, 0, &stat) == nil
	if found && stat.Attributes&unix.STATX_ATTR_ENCRYPTED != 0 {
		// fscrypt makes no file, even a nameless one, without the key.
		fd, err := unix.Open(home, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
		if err == nil {
			unix.Close(fd)
		}
		return errors.Is(err, unix.ENOKEY)
	}
	if found && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		return false // the others mount it when they open it
	}
	for _, sign := range []string{
		"var/lib/systemd/home/" + user + ".identity", "home/" + user + ".home", // systemd-homed
		"home/.ecryptfs/" + user,
	} {
		if _, err := os.Lstat(filepath.Join(root, sign)); err == nil {
			return true
		}
	}
	volumes, _ := os.ReadFile(filepath.Join(root, "etc/security/pam_mount.conf.xml")) // few systems have it
	for volume := range strings.SplitSeq(string(volumes), "<volume") {
		attributes, _, _ := strings.Cut(volume, ">")
		has := func(name, value string) bool { return strings.Contains(attributes, name+`="`+value+`"`) }
		if (has("user", user) || has("user", "*") || !strings.Contains(attributes, "user=")) &&
			(has("mountpoint", home) || has("mountpoint", "~") || has("mountpoint", "/home/%(USER)")) {
			return true
		}
	}
	return false
}
