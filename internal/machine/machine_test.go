package machine

import (
	"fmt"
	"path/filepath"
	"testing"

	"keyprint/internal/testenv"
)

func TestOnlyAVolumeEncryptedAllTheWayDownCounts(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"[aa]":    {"dm/uuid": "CRYPT-LUKS2-aa-root\n"},
		"[aa bb]": {"dm/uuid": "LVM-x", "slaves/dm-0/dm/uuid": "CRYPT-LUKS2-aa-pv-1", "slaves/dm-1/dm/uuid": "CRYPT-LUKS1-bb-pv-2"},
	} {
		testenv.Equal(t, "volumes", found(t, files), want)
	}
	for _, files := range []map[string]string{
		{},
		{"dm/uuid": "CRYPT-INTEGRITY-aa-root", "slaves/sda1/dev": ""},
		{"dm/uuid": "LVM-x", "slaves/dm-0/dm/uuid": "CRYPT-LUKS2-aa-pv", "slaves/sdb1/dev": ""},
	} {
		testenv.Equal(t, fmt.Sprint(files), found(t, files), "[]")
	}
	testenv.Equal(t, "volumes under /proc", len(System("/proc").Encryption()), 0)
}

func found(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		testenv.Write(t, filepath.Join(dir, name), text)
	}
	return fmt.Sprint(encryption(dir))
}

func TestABootIsMeasuredOnlyWithBothTheInitramfsAndTheCommandLine(t *testing.T) {
	for log, want := range map[string]bool{
		"":                          false,
		"Linux initrd":              false,
		"LOADED_IMAGE::LoadOptions": false,
		"LOADED_IMAGE::LoadOptions\x00Linux initrd\x00":                   true,
		"kernel_cmdline: /vmlinuz ro\x00grub_cmd: initrd /initrd.img\x00": true,
	} {
		testenv.Equal(t, log, measured([]byte(log)), want)
	}
}
