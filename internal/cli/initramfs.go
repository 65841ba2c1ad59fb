package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"keyprint/internal/durable"
	"keyprint/internal/layout"
)

func listedForBoot() []string {
	if layout.CurrentSandbox() != "" {
		return nil
	}
	text, _ := os.ReadFile(layout.DisksFile) // most machines have none
	return strings.Fields(string(text))
}

func needsReader(uuid string) bool {
	_, err := os.Stat(filepath.Join(layout.StateDir, layout.ReaderDisks, uuid))
	return err == nil
}

// listForBoot puts a volume on, or takes it off, the list that the initramfs
// hooks read, and rebuilds the initramfs if that changed the list or the
// volume needs libfprint there.
func listForBoot(ctx context.Context, device, uuid string, listed, keepInitramfs bool) error {
	if info, err := os.Stat(device); layout.CurrentSandbox() != "" || listed && (err != nil || info.Mode()&fs.ModeDevice == 0) {
		return nil //nolint:nilerr // nothing boots from a file
	}
	uuids := listedForBoot()
	if slices.Contains(uuids, uuid) == listed && !needsReader(uuid) {
		return nil
	}
	if uuids = slices.DeleteFunc(uuids, func(u string) bool { return u == uuid }); listed {
		uuids = append(uuids, uuid)
	}
	if err := durable.WriteFile(layout.DisksFile, []byte(strings.Join(append(uuids, ""), "\n")), 0o644); err != nil || keepInitramfs {
		return err
	}

	for _, builder := range [][]string{{"update-initramfs", "-u"}, {"dracut", "--force"}} {
		if _, err := exec.LookPath(builder[0]); err == nil {
			cmd := exec.CommandContext(ctx, builder[0], builder[1:]...)
			cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%s failed (%w): run it again before you reboot", strings.Join(builder, " "), err)
			}
			return nil
		}
	}
	note("neither update-initramfs nor dracut is here, so this has no effect at boot")
	return nil
}
