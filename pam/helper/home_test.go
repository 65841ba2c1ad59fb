package helper

import (
	"path/filepath"
	"testing"

	"keyprint/internal/testenv"
)

func TestHomesThatNeedThePassword(t *testing.T) {
	const mounts = "etc/security/pam_mount.conf.xml"
	for _, c := range []struct {
		file, text string
		locked     bool
	}{
		{"home/owner/.profile", "", false},
		{"home/.ecryptfs/owner/.ecryptfs/wrapped-passphrase", "", true},
		{"home/.ecryptfs/other/.ecryptfs/wrapped-passphrase", "", false},
		{"home/owner.home", "", true},
		{"var/lib/systemd/home/owner.identity", "", true},
		{mounts, `<volume user="owner" fstype="crypt" path="/dev/sda3" mountpoint="~"/>`, true},
		{mounts, `<volume path="/home/%(USER).img" mountpoint="/home/%(USER)"/>`, true},
		{mounts, `<volume user="other" mountpoint="~"/><volume user="owner" mountpoint="/mnt"/>`, false},
	} {
		root := t.TempDir()
		testenv.Write(t, filepath.Join(root, c.file), c.text)
		testenv.Equal(t, c.file+c.text, homeLocked(root, "owner", filepath.Join(root, "home", "owner")), c.locked)
		testenv.Equal(t, "once it is mounted", homeLocked(root, "owner", "/proc"), false)
	}
}
