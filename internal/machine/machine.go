// Package machine finds out how well this computer guards what is stored on it
// and what it boots. It only reads, from /proc, /sys and /run.
package machine

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"keyprint/internal/disk"
)

const eventLog = "/sys/kernel/security/tpm0/binary_bios_measurements"

// A System is the computer whose state lies in that folder.
type System string

// Boot returns what the early-boot agent saw, or nil.
func (System) Boot() *disk.Boot { return disk.ReadBoot(disk.BootFile) }

// Measured reports whether this boot put the initramfs and the kernel's command line into the TPM.
func (System) Measured() bool {
	log, _ := os.ReadFile(eventLog) // with no log, nothing is proved
	return measured(log)
}

// measured looks for the descriptions that the kernel's EFI stub and GRUB give their events.
func measured(log []byte) bool {
	has := func(text string) bool { return bytes.Contains(log, []byte(text)) }
	grub := has("kernel_cmdline: ") && has("grub_cmd: initrd")
	// systemd's loader and stub describe a command line by its own text, in UTF-16.
	commandLine := has("LOADED_IMAGE::LoadOptions") || has("kernel_cmdline: ") || has("r\x00o\x00o\x00t\x00=\x00") || has(".\x00c\x00m\x00d\x00l\x00i\x00n\x00e\x00")
	return grub || has("Linux initrd") && commandLine
}

// Encryption returns the UUIDs, without hyphens, of the dm-crypt volumes that
// the state lies on. It is empty if any part of it may lie on none.
func (s System) Encryption() []string {
	var dir unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, string(s), 0, unix.STATX_MNT_ID, &dir) != nil {
		return nil
	}
	major, minor := dir.Dev_major, dir.Dev_minor
	// Btrfs has a device number of its own, so its mount's source is the only clue.
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(mounts)) {
		_, tail, _ := strings.Cut(line, " - ")
		var source unix.Stat_t
		if fields := strings.Fields(tail); major == 0 && strings.HasPrefix(line, fmt.Sprint(dir.Mnt_id, " ")) && len(fields) > 1 && unix.Stat(fields[1], &source) == nil {
			major, minor = unix.Major(source.Rdev), unix.Minor(source.Rdev)
		}
	}
	return encryption(fmt.Sprintf("/sys/dev/block/%d:%d", major, minor))
}

// encryption follows a block device's folder in sysfs down through LVM and RAID.
func encryption(device string) (uuids []string) {
	text, _ := os.ReadFile(filepath.Join(device, "dm", "uuid")) // most devices have none
	// As in CRYPT-LUKS2-<uuid>-<name>. Verity and integrity volumes start alike, and hide nothing.
	if parts := strings.Split(string(text), "-"); len(parts) > 2 && parts[0] == "CRYPT" && slices.Contains([]string{"LUKS1", "LUKS2", "PLAIN"}, parts[1]) {
		return parts[2:3]
	}
	below, _ := filepath.Glob(filepath.Join(device, "slaves", "*"))
	for _, d := range below {
		found := encryption(d)
		if len(found) == 0 {
			return nil
		}
		uuids = append(uuids, found...)
	}
	return uuids
}
